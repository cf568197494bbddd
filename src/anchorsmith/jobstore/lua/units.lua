-- What a worker does with a unit. Units are deterministic, so the first attempt to finish one wins.

local STAGES, MOST_ATTEMPTS = 5, 5
-- How long a unit may keep a short worker from another job, and how long that job must have waited.
local SHORT_UNIT_MS, SHORT_WAIT_MS = 1000, 100

-- Returns the number of the attempt and what the worker needs of the job. Returns nothing for a
-- message that is a duplicate, or whose unit was cancelled or sent elsewhere.
function steps.claim(given)
  local unit, job = given.unit, job_of(given.unit)
  local entry = entry_of(unit)
  if not is_outstanding(unit) then return forget(unit) end
  if entry.task or entry.queue ~= given.queue then return end

  local attempt = redis.call('HINCRBY', key('attempts', job), unit, 1)
  take_out(unit)
  redis.call('ZREM', WAITING, unit)
  redis.call('HSET', ENTRIES, unit, cjson.encode({queue = entry.queue, task = given.task, worker = given.worker, since = now}))
  -- Later attempts get longer leases, in case the work itself kept the renewals from running.
  redis.call('ZADD', CLAIMS, now + given.lease_ms * attempt, unit)
  if record_worker(job, given.worker) then revise(job) end
  if job_field(job, 'state') == 'QUEUED' then
    redis.call('HSET', key('job', job), 'state', 'RUNNING')
    announce(job)
  end
  -- A job has one message waiting at a time, so that jobs take turns in a queue.
  local following = attempt == 1 and next_unit(job)
  if following then send(following) end
  admit(entry.line)
  return {attempt, unpack(redis.call('HMGET', key('job', job), 'created', 'created_by', 'roots', 'home'))}
end

local function holds_claim(given) return is_outstanding(given.unit) and entry_of(given.unit).task == given.task end

local function keeps_another_job_waiting(unit)
  if now - entry_of(unit).since < SHORT_UNIT_MS then return false end
  for stage = 1, STAGES do
    local sent = own_key('sent', short_queue(job_of(unit), stage))
    for _, other in ipairs(redis.call('ZRANGEBYSCORE', sent, 0, now - SHORT_WAIT_MS)) do
      if job_of(other) ~= job_of(unit) then return true end
    end
  end
end

-- Returns whether the worker is to go on.
function steps.renew(given)
  if not holds_claim(given) then return false end
  if given.is_short_worker == '1' and keeps_another_job_waiting(given.unit) then
    redis.call('HSET', key('job', job_of(given.unit)), 'is_large', 1)
    record_setback(job_of(given.unit), 'a unit took too long for the short worker ' .. entry_of(given.unit).worker)
    send(given.unit)
    return false
  end
  redis.call('ZADD', CLAIMS, now + given.lease_ms, given.unit)
  return true
end

local function keep_scratch(job, fields)
  local bytes = 0
  for field, data in pairs(fields) do
    bytes = bytes + #data - redis.call('HSTRLEN', key('scratch', job), field)
    redis.call('HSET', key('scratch', job), field, data)
  end
  charge(job, 'working', bytes)
  add_to_field(key('job', job), 'scratch_bytes', bytes)
end

-- Keeps the unit's output, which is in `scratch`. The last unit of a stage begins the next one.
function steps.finish(given)
  if not is_outstanding(given.unit) then return end
  local job, score = job_of(given.unit), tonumber(given.score)
  redis.call('HDEL', key('attempts', job), given.unit)
  keep_scratch(job, given.scratch or {})
  forget(given.unit)
  if score and score > tonumber(job_field(job, 'best') or -1) then
    redis.call('HSET', key('job', job), 'best', given.score)
  end
  for name, amount in pairs(given.reuse or {}) do redis.call('HINCRBY', key('job', job), name, amount) end
  add_to_count('pending_units', -1)
  announce(job)
  if redis.call('HINCRBY', key('job', job), 'done', 1) < tonumber(job_field(job, 'total')) then return end
  send(begin_stage(job, given.next_stage, given.next_units))
end

-- Records a failed attempt, and fails the job if it was the last. Returns whether another may follow.
local function may_try_again(unit, reason, cause)
  local job = job_of(unit)
  local attempts = tonumber(redis.call('HGET', key('attempts', job), unit))
  record_setback(job, entry_of(unit).worker .. ': ' .. cause)
  if attempts >= MOST_ATTEMPTS then
    fail_job(job, reason, cause .. ' (tried ' .. attempts .. ' times)')
    return false
  end
  record_retry(job)
  return true
end

-- Celery sends the message again. If that one is lost too, the sweep will see that it is missing.
function steps.retry(given)
  if holds_claim(given) and may_try_again(given.unit, given.reason, given.message) then
    record_as_sent(given.unit, entry_of(given.unit).queue)
  end
end

function steps.fail(given)
  if holds_claim(given) then fail_job(job_of(given.unit), given.reason, given.message) end
end
