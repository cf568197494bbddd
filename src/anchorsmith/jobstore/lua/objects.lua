-- What was read from object stores, in two generations that share a budget of bytes. What is used
-- is written to the new one. When that has half the budget, or is two weeks old, it becomes the old.

local NEW, OLD = key('objects', 'new'), key('objects', 'old')
local GENERATION_MS = 14 * 24 * 3600 * 1000
-- What Redis spends on a field of a hash, beside its name and value.
local FIELD_BYTES = 64

local function age_objects()
  redis.call('UNLINK', OLD)
  if redis.call('EXISTS', NEW) == 1 then redis.call('RENAME', NEW, OLD) end
  redis.call('HSET', key('counts'), 'old_objects_bytes', count('new_objects_bytes'),
    'new_objects_bytes', 0, 'objects_aged', now)
end

local function trim_objects(budget)
  if now - count('objects_aged') > GENERATION_MS then age_objects() end
  while count('old_objects_bytes') + count('new_objects_bytes') > budget do age_objects() end
end

function steps.keep_objects(given)
  local half, used = given.budget_bytes / 2, count('new_objects_bytes')
  for field, data in pairs(given.entries) do
    local bytes = #field + #data + FIELD_BYTES
    if used + bytes > half then
      redis.call('HSET', key('counts'), 'new_objects_bytes', used)
      age_objects()
      used = 0
    end
    used = used + bytes * redis.call('HSETNX', NEW, field, data)
  end
  redis.call('HSET', key('counts'), 'new_objects_bytes', used)
end
