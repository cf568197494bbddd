-- Boxes that were read from object stores, kept for a while within a budget of bytes.

local BOXES_MS = 3600 * 1000

-- Drops what has expired, and then the oldest until the rest fit.
local function trim_boxes(budget)
  while true do
    local name, expiry = unpack(redis.call('ZRANGE', key('kept-boxes'), 0, 0, 'WITHSCORES'))
    local used = tonumber(redis.call('HGET', key('counts'), 'kept_boxes_bytes') or 0)
    if not name or (used <= budget and tonumber(expiry) > now) then return end
    add_to_count('kept_boxes_bytes', -tonumber(string.match(name, '%d+$')))
    redis.call('UNLINK', key('boxes', string.match(name, '^%S+')))
    redis.call('ZREM', key('kept-boxes'), name)
  end
end

function steps.keep_boxes(given)
  local name, data, budget = given.name, given.data, given.budget_bytes
  if #data > tonumber(budget) then return end
  local replaced = redis.call('STRLEN', key('boxes', name))
  if redis.call('ZREM', key('kept-boxes'), name .. ' ' .. replaced) == 1 then
    add_to_count('kept_boxes_bytes', -replaced)
  end
  trim_boxes(budget - #data)
  redis.call('SET', key('boxes', name), data, 'PX', BOXES_MS)
  local added = redis.call('ZADD', key('kept-boxes'), now + BOXES_MS, name .. ' ' .. #data)
  add_to_count('kept_boxes_bytes', #data * added)
end
