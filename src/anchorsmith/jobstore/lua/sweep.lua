-- What is done regularly.

local MESSAGE_GRACE_MS = 5000

local function due(set, moment) return ipairs(redis.call('ZRANGEBYSCORE', set, 0, moment, 'LIMIT', 0, 5000)) end

local function send_again(unit)
  if is_outstanding(unit) then send(unit) else forget(unit) end
end

local function units_without_a_message()
  local units = {}
  for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
    local sent = own_key('sent', queue)
    if redis.call('EXISTS', sent) == 0 then redis.call('SREM', QUEUES, queue) end
    -- Messages leave a queue in order, so those that it lacks are the oldest.
    local missing = math.max(redis.call('ZCARD', sent) - redis.call('LLEN', key(queue)), 0)
    for _, unit in ipairs(redis.call('ZRANGEBYSCORE', sent, 0, now - MESSAGE_GRACE_MS, 'LIMIT', 0, missing)) do
      table.insert(units, unit)
    end
  end
  return units
end

-- Sends again each unit whose message is gone, and each whose claim has lapsed. The queues are
-- counted first, since what this step sends is not in them until it has ended.
function steps.recover()
  for _, unit in ipairs(units_without_a_message()) do send_again(unit) end
  local cause = 'the worker died or froze; it may have run out of memory'
  for _, unit in due(CLAIMS, now) do
    if not is_outstanding(unit) or may_try_again(unit, 'WORK_FAILED', cause) then send_again(unit) end
  end
end

function steps.expire(given)
  for _, job in due(key('deadlines'), now) do
    local obstacle = job_field(job, 'obstacle') or ''
    fail_job(job, 'DEADLINE_EXCEEDED', 'the job did not finish within its timeout' .. (obstacle == '' and '' or '; ' .. obstacle))
  end
  for _, job in due(key('finished'), now - given.job_ms) do delete_job(job) end
  for _, upload in due(UPLOADS, now) do drop_upload(upload) end
  trim_objects(tonumber(given.objects_budget_bytes))
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now)
  if now - count('swept') > SWEPT_MS / 2 then redis.call('HSET', key('counts'), 'swept', now) end
end
