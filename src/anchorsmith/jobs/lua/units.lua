-- Leases on units, and what a worker may do while it holds one.

local MOST_ATTEMPTS = 5
local RETRY_PAUSE_MS = 500
local SCRATCH_MS = 24 * 3600 * 1000
local CACHE_MS = 30 * 24 * 3600 * 1000

local function job_of(unit) return string.match(unit, '^%S+') end

local function holds(unit, attempt)
  return redis.call('ZSCORE', RUNNING, unit)
    and redis.call('HGET', key('attempts', job_of(unit)), unit) == attempt
end

local function try_again(unit, pause_ms, reason, cause)
  local attempt = tonumber(redis.call('HGET', key('attempts', job_of(unit)), unit))
  if attempt >= MOST_ATTEMPTS then
    return fail(job_of(unit), reason, cause .. ' (tried ' .. attempt .. ' times)')
  end
  redis.call('ZREM', RUNNING, unit)
  redis.call('ZADD', WAITING, now + pause_ms * attempt, unit)
  count('retries', 1)
end

-- Returns the attempt's number, the job as created, its roots and newly released units; or nothing
-- for a message that is stale or repeated.
function steps.start(unit, lease_ms)
  if redis.call('ZREM', WAITING, unit) == 0 then return false end
  local job = job_of(unit)
  local attempt = redis.call('HINCRBY', key('attempts', job), unit, 1)
  -- Later attempts get longer leases, in case the work itself kept the renewals from running.
  redis.call('ZADD', RUNNING, now + lease_ms * attempt, unit)
  local state, created, roots = unpack(redis.call('HMGET', key('job', job), 'state', 'created', 'roots'))
  if state == 'QUEUED' then
    redis.call('HSET', key('job', job), 'state', 'RUNNING')
    announce(job)
  end
  return {attempt, created, roots, release(job, attempt == 1 and 1 or 0)}
end

function steps.renew(unit, attempt, lease_ms)
  if not holds(unit, attempt) then return false end
  redis.call('ZADD', RUNNING, now + lease_ms * attempt, unit)
  return true
end

-- ARGV goes on with the unit's output, as pairs of field and value. The last unit of a stage
-- begins the next one.
function steps.finish(unit, attempt, next_stage, next_total, score)
  if not holds(unit, attempt) then return {} end
  local job = job_of(unit)
  redis.call('ZREM', RUNNING, unit)
  for i = 7, #ARGV, 2 do
    redis.call('HSET', key('scratch', job), ARGV[i], ARGV[i + 1])
  end
  redis.call('PEXPIRE', key('scratch', job), SCRATCH_MS)
  local total, best = unpack(redis.call('HMGET', key('job', job), 'total', 'best'))
  if score ~= '' and tonumber(score) > tonumber(best or -1) then
    redis.call('HSET', key('job', job), 'best', score)
  end
  count('pending_units', -1)
  announce(job)
  if redis.call('HINCRBY', key('job', job), 'done', 1) < tonumber(total) then return {} end
  return begin_stage(job, next_stage, next_total)
end

-- Anchors are saved under `result_name`; with none, the outcome goes and expires with the job.
function steps.succeed(unit, attempt, result_name, outcome, version, digests, cache_key, cache_hit)
  if not holds(unit, attempt) then return end
  local job = job_of(unit)
  local conflict = version ~= '' and digests ~= '{}' and pin(version, cjson.decode(digests))
  if conflict then return fail(job, 'VERSION_CONFLICT', conflict) end

  local home = result_name == '' and key('outcome', job) or key('result', result_name)
  if result_name == '' then
    redis.call('SET', home, outcome)
  else
    save_result(result_name, version, outcome)
  end
  if cache_key ~= '' then redis.call('SET', key('cache', project_of(job), cache_key), home, 'PX', CACHE_MS) end
  count('cache_hits', cache_hit)
  close(job, 'SUCCEEDED', 'done', 1, 'result', result_name, 'cache_hit', cache_hit)
end

function steps.fail(unit, attempt, reason, message)
  if holds(unit, attempt) then fail(job_of(unit), reason, message) end
end

function steps.retry(unit, attempt, reason, message)
  if holds(unit, attempt) then try_again(unit, RETRY_PAUSE_MS, reason, message) end
end

-- Does all that is due, and returns the units that have waited long enough to have a message.
function steps.sweep(job_ms, boxes_budget)
  local function due(set, moment) return ipairs(redis.call('ZRANGEBYSCORE', set, 0, moment, 'LIMIT', 0, 5000)) end
  for _, job in due(key('deadlines'), now) do
    fail(job, 'DEADLINE_EXCEEDED', 'the job did not finish within its timeout')
  end
  for _, job in due(key('finished'), now - job_ms) do steps.delete_job(job) end
  trim_boxes(tonumber(boxes_budget))
  for _, unit in due(RUNNING, now) do
    -- An earlier unit in this loop may have failed the same job.
    if redis.call('ZSCORE', RUNNING, unit) then
      try_again(unit, 0, 'WORK_FAILED', 'the worker died or froze; it may have run out of memory')
    end
  end
  local units = {}
  for _, unit in due(WAITING, now) do
    redis.call('PEXPIRE', key('scratch', job_of(unit)), SCRATCH_MS)
    redis.call('ZADD', WAITING, now + MESSAGE_GRACE_MS, unit)
    table.insert(units, unit)
  end
  return units
end
