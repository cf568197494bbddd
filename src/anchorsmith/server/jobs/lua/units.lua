-- Leases on units, and what a worker may do while it holds one.

local MOST_ATTEMPTS = 5
local RETRY_PAUSE_MS = 500
local SCRATCH_MS = 24 * 3600 * 1000
local CACHE_MS = 30 * 24 * 3600 * 1000

local function job_of(unit) return string.match(unit, '^%S+') end

local function holds_lease(given)
  return redis.call('ZSCORE', RUNNING, given.unit)
    and redis.call('HGET', key('attempts', job_of(given.unit)), given.unit) == given.attempt
end

local function try_again(unit, pause_ms, reason, cause)
  local attempt = tonumber(redis.call('HGET', key('attempts', job_of(unit)), unit))
  if attempt >= MOST_ATTEMPTS then
    return fail_job(job_of(unit), reason, cause .. ' (tried ' .. attempt .. ' times)')
  end
  redis.call('ZREM', RUNNING, unit)
  redis.call('ZADD', WAITING, now + pause_ms * attempt, unit)
  add_to_count('retries', 1)
end

-- Returns the attempt's number, the job as created, its roots and newly released units; or nothing
-- for a message that is stale or repeated.
function steps.start(given)
  local unit = given.unit
  if redis.call('ZREM', WAITING, unit) == 0 then return false end
  local job = job_of(unit)
  local attempt = redis.call('HINCRBY', key('attempts', job), unit, 1)
  -- Later attempts get longer leases, in case the work itself kept the renewals from running.
  redis.call('ZADD', RUNNING, now + given.lease_ms * attempt, unit)
  local state, created, roots = unpack(redis.call('HMGET', key('job', job), 'state', 'created', 'roots'))
  if state == 'QUEUED' then
    redis.call('HSET', key('job', job), 'state', 'RUNNING')
    announce(job)
  end
  return {attempt, created, roots, release_units(job, attempt == 1 and 1 or 0)}
end

function steps.renew(given)
  if not holds_lease(given) then return false end
  redis.call('ZADD', RUNNING, now + given.lease_ms * given.attempt, given.unit)
  return true
end

-- Keeps the unit's output, which is in `scratch`. The last unit of a stage begins the next one.
function steps.finish(given)
  if not holds_lease(given) then return {} end
  local job, score = job_of(given.unit), given.score
  redis.call('ZREM', RUNNING, given.unit)
  for field, data in pairs(given.scratch or {}) do
    redis.call('HSET', key('scratch', job), field, data)
  end
  redis.call('PEXPIRE', key('scratch', job), SCRATCH_MS)
  local total, best = unpack(redis.call('HMGET', key('job', job), 'total', 'best'))
  if score ~= '' and tonumber(score) > tonumber(best or -1) then
    redis.call('HSET', key('job', job), 'best', score)
  end
  for name, amount in pairs(given.reuse or {}) do redis.call('HINCRBY', key('job', job), name, amount) end
  add_to_count('pending_units', -1)
  announce(job)
  if redis.call('HINCRBY', key('job', job), 'done', 1) < tonumber(total) then return {} end
  return begin_stage(job, given.next_stage, given.next_units)
end

-- Anchors are saved under `result_name`; with none, the outcome goes and expires with the job.
function steps.succeed(given)
  if not holds_lease(given) then return end
  local job, version, result_name = job_of(given.unit), given.version, given.result_name
  local conflict = version ~= '' and given.digests and pin(given)
  if conflict and redis.call('HGET', key('scratch', job), 'was_pinned') == '0' then
    -- Another job pinned it meanwhile, perhaps by a split that this one has not read. It starts again.
    redis.call('ZREM', RUNNING, given.unit)
    redis.call('HDEL', key('job', job), 'objects', 'reused')
    add_to_count('pending_units', -1)
    begin_stage(job, 1, 1)
    return announce(job)
  end
  if conflict then return fail_job(job, 'VERSION_CONFLICT', conflict) end

  local outcome_key = key('outcome', job)
  if result_name == '' then
    redis.call('SET', outcome_key, given.outcome)
  else
    result_name = save_result(result_name, version, given.identity, given.outcome)
    outcome_key = key('result', result_name)
  end
  if given.cache_key ~= '' then
    redis.call('SET', key('cache', project_of(job), given.cache_key), outcome_key, 'PX', CACHE_MS)
  end
  add_to_count('cache_hits', given.cache_hit)
  end_job(job, 'SUCCEEDED', 'done', 1, 'result', result_name, 'cache_hit', given.cache_hit)
end

function steps.fail(given)
  if holds_lease(given) then fail_job(job_of(given.unit), given.reason, given.message) end
end

function steps.retry(given)
  if holds_lease(given) then try_again(given.unit, RETRY_PAUSE_MS, given.reason, given.message) end
end

-- Does all that is due, and returns the units that have waited long enough to have a message.
function steps.sweep(given)
  local function due(set, moment) return ipairs(redis.call('ZRANGEBYSCORE', set, 0, moment, 'LIMIT', 0, 5000)) end
  for _, job in due(key('deadlines'), now) do
    fail_job(job, 'DEADLINE_EXCEEDED', 'the job did not finish within its timeout')
  end
  for _, job in due(key('finished'), now - given.job_ms) do delete_job(job) end
  trim_objects(tonumber(given.objects_budget_bytes))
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
