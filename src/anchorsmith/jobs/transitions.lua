-- Every change to a job. Each is atomic, and harmless when repeated.
-- ARGV holds the name of a step, then its arguments.
--
-- A unit is "<job> <stage> <index>". Once released it is in exactly one of two sorted sets until it
-- is done: `waiting`, scored by when to check that a message for it exists, or `running`, scored by
-- when its lease ends.

local PREFIX = 'anchorsmith:'
local WAITING, RUNNING = PREFIX .. 'waiting', PREFIX .. 'running'

local MOST_ATTEMPTS = 5
-- A job has only this many units in the queue, and each start releases another. Any number of
-- workers can join in, yet a new job never waits behind more than a few units of a large one.
local WINDOW = 4
local MESSAGE_GRACE_MS = 3000
local RETRY_PAUSE_MS = 500
local SCRATCH_MS = 24 * 3600 * 1000

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function record(job) return PREFIX .. 'job:' .. job end
local function attempts(job) return PREFIX .. 'attempts:' .. job end
local function scratch(job) return PREFIX .. 'scratch:' .. job end
local function job_of(unit) return string.match(unit, '^%S+') end

local function announce(job)
  redis.call('HINCRBY', record(job), 'revision', 1)
  redis.call('HSET', record(job), 'updated', now)
  redis.call('PUBLISH', PREFIX .. 'changes', job)
end

-- Returns the units that now need a message.
local function release(job, count)
  local stage, released, total = unpack(redis.call('HMGET', record(job), 'stage', 'released', 'total'))
  local units = {}
  for index = tonumber(released), math.min(released + count, tonumber(total)) - 1 do
    local unit = job .. ' ' .. stage .. ' ' .. index
    redis.call('ZADD', WAITING, now + MESSAGE_GRACE_MS, unit)
    table.insert(units, unit)
  end
  redis.call('HINCRBY', record(job), 'released', #units)
  return units
end

local function begin_stage(job, stage, total)
  redis.call('HSET', record(job), 'stage', stage, 'done', 0, 'released', 0, 'total', total)
  redis.call('DEL', attempts(job))
  return release(job, WINDOW)
end

local function close(job, state, ...)
  local stage, released = unpack(redis.call('HMGET', record(job), 'stage', 'released'))
  redis.call('UNLINK', attempts(job), scratch(job))
  for index = 0, released - 1 do
    local unit = job .. ' ' .. stage .. ' ' .. index
    redis.call('ZREM', WAITING, unit)
    redis.call('ZREM', RUNNING, unit)
  end
  redis.call('HSET', record(job), 'state', state, ...)
  announce(job)
end

local function holds(unit, attempt)
  return redis.call('ZSCORE', RUNNING, unit)
    and redis.call('HGET', attempts(job_of(unit)), unit) == attempt
end

local function try_again(unit, pause_ms, reason, cause)
  local job = job_of(unit)
  local attempt = tonumber(redis.call('HGET', attempts(job), unit))
  if attempt >= MOST_ATTEMPTS then
    close(job, 'FAILED', 'reason', reason, 'message', cause .. ' (tried ' .. attempt .. ' times)')
  else
    redis.call('ZREM', RUNNING, unit)
    redis.call('ZADD', WAITING, now + pause_ms * attempt, unit)
  end
end

local steps = {}

function steps.create(job, project, created, first_stage)
  if redis.call('EXISTS', record(job)) == 1 then return {} end
  redis.call('HSET', record(job), 'created', created, 'state', 'QUEUED')
  redis.call('ZADD', PREFIX .. 'jobs:' .. project, redis.call('INCR', PREFIX .. 'sequence'), job)
  announce(job)
  return begin_stage(job, first_stage, 1)
end

-- Returns the attempt's number, the job as created, and newly released units; or nothing for a
-- message that is stale or repeated.
function steps.start(unit, lease_ms)
  if redis.call('ZREM', WAITING, unit) == 0 then return false end
  local job = job_of(unit)
  local attempt = redis.call('HINCRBY', attempts(job), unit, 1)
  -- Later attempts get longer leases, in case the work itself kept the renewals from running.
  redis.call('ZADD', RUNNING, now + lease_ms * attempt, unit)
  if redis.call('HGET', record(job), 'state') == 'QUEUED' then
    redis.call('HSET', record(job), 'state', 'RUNNING')
    announce(job)
  end
  return {attempt, redis.call('HGET', record(job), 'created'), release(job, attempt == 1 and 1 or 0)}
end

function steps.renew(unit, attempt, lease_ms)
  if not holds(unit, attempt) then return false end
  redis.call('ZADD', RUNNING, now + lease_ms * attempt, unit)
  return true
end

-- ARGV goes on with the unit's output, as pairs of field and value. The last unit of a stage
-- begins the next one.
function steps.finish(unit, attempt, next_total, score)
  if not holds(unit, attempt) then return {} end
  local job = job_of(unit)
  redis.call('ZREM', RUNNING, unit)
  for i = 6, #ARGV, 2 do
    redis.call('HSET', scratch(job), ARGV[i], ARGV[i + 1])
  end
  redis.call('PEXPIRE', scratch(job), SCRATCH_MS)
  local stage, total, best = unpack(redis.call('HMGET', record(job), 'stage', 'total', 'best'))
  if score ~= '' and tonumber(score) > tonumber(best or -1) then
    redis.call('HSET', record(job), 'best', score)
  end
  announce(job)
  if redis.call('HINCRBY', record(job), 'done', 1) < tonumber(total) then return {} end
  return begin_stage(job, stage + 1, next_total)
end

function steps.succeed(unit, attempt, result_name, outcome)
  if not holds(unit, attempt) then return end
  local job = job_of(unit)
  close(job, 'SUCCEEDED', 'done', 1)
  if result_name == '' then
    redis.call('SET', PREFIX .. 'outcome:' .. job, outcome)
  else
    redis.call('SET', PREFIX .. 'result:' .. result_name, outcome)
    redis.call('HSET', record(job), 'result', result_name)
  end
end

function steps.fail(unit, attempt, reason, message)
  if holds(unit, attempt) then close(job_of(unit), 'FAILED', 'reason', reason, 'message', message) end
end

function steps.retry(unit, attempt, reason, message)
  if holds(unit, attempt) then try_again(unit, RETRY_PAUSE_MS, reason, message) end
end

function steps.cancel(job)
  local state = redis.call('HGET', record(job), 'state')
  if state == 'QUEUED' or state == 'RUNNING' then close(job, 'CANCELLED') end
end

-- Takes back expired leases, and returns the units that have waited long enough to be checked.
function steps.sweep()
  for _, unit in ipairs(redis.call('ZRANGEBYSCORE', RUNNING, 0, now)) do
    -- An earlier unit in this loop may have failed the same job.
    if redis.call('ZSCORE', RUNNING, unit) then
      try_again(unit, 0, 'WORK_FAILED', 'the worker died or froze; it may have run out of memory')
    end
  end
  local due = redis.call('ZRANGEBYSCORE', WAITING, 0, now)
  for _, unit in ipairs(due) do
    redis.call('PEXPIRE', scratch(job_of(unit)), SCRATCH_MS)
    redis.call('ZADD', WAITING, now + MESSAGE_GRACE_MS, unit)
  end
  return due
end

return steps[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, 16)))
