-- Leases on units, and what a worker may do while it holds one.

local MOST_ATTEMPTS = 5
local RETRY_PAUSE_MS = 500
local CACHE_MS = 30 * 24 * 3600 * 1000

local function holds_lease(given)
  return redis.call('HGET', HOLDERS, given.unit) == given.token and is_active(job_of(given.unit))
end

local function try_again(unit, pause_ms, reason, cause)
  end_lease(unit)
  local attempt = tonumber(redis.call('HGET', key('attempts', job_of(unit)), unit))
  if not attempt then return end
  if attempt >= MOST_ATTEMPTS then
    return fail_job(job_of(unit), reason, cause .. ' (tried ' .. attempt .. ' times)')
  end
  redis.call('ZADD', PAUSED, now + pause_ms * attempt, unit)
  add_to_count('retries', 1)
end

-- Returns nothing if the unit is not to be run after all.
local function start(unit, given)
  local job = job_of(unit)
  if not is_active(job) then return end
  local state, stage, worked_by, created, created_by, roots = unpack(
    redis.call('HMGET', key('job', job), 'state', 'stage', 'worked_by', 'created', 'created_by', 'roots'))
  if stage ~= '1' and worked_by ~= given.release then return start_again(job) end

  local attempt = redis.call('HINCRBY', key('attempts', job), unit, 1)
  -- Later attempts get longer leases, in case the work itself kept the renewals from running.
  begin_lease(unit, given.token, given.lease_ms * attempt)
  redis.call('HSET', key('job', job), 'state', 'RUNNING', 'worked_by', given.release)
  if state == 'QUEUED' then announce(job) end
  if attempt == 1 then release_unit(job, 'among') end
  return {unit, attempt, created, created_by or '', roots}
end

-- Returns the attempt that was begun, if any; whether more units are ready; the workers to wake; and
-- `without_front`.
function steps.take(given)
  local attempt
  while not (attempt or is_outranked(given.rank)) do
    local unit = next_unit(given.is_spare == '1')
    if not unit then break end
    attempt = start(unit, given)
  end
  return {attempt or {}, redis.call('EXISTS', READY), wake_ups(), without_front()}
end

function steps.renew(given)
  if not holds_lease(given) then return false end
  redis.call('ZADD', LEASES, now + given.lease_ms, given.unit)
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
  if not holds_lease(given) then return end
  local job, score = job_of(given.unit), given.score
  end_lease(given.unit)
  redis.call('HDEL', key('attempts', job), given.unit)
  keep_scratch(job, given.scratch or {})
  local total, best = unpack(redis.call('HMGET', key('job', job), 'total', 'best'))
  if score ~= '' and tonumber(score) > tonumber(best or -1) then
    redis.call('HSET', key('job', job), 'best', score)
  end
  for name, amount in pairs(given.reuse or {}) do redis.call('HINCRBY', key('job', job), name, amount) end
  add_to_count('pending_units', -1)
  announce(job)
  if redis.call('HINCRBY', key('job', job), 'done', 1) < tonumber(total) then return end
  begin_stage(job, given.next_stage, given.next_units, 'first')
end

-- Anchors are saved under `result_name`; with none, the outcome goes and expires with the job.
function steps.succeed(given)
  if not holds_lease(given) then return end
  local job, version, result_name = job_of(given.unit), given.version, given.result_name
  local conflict = version ~= '' and given.digests and pin(given)
  if conflict and redis.call('HGET', key('scratch', job), 'was_pinned') == '0' then
    -- Another job pinned it meanwhile, perhaps by a split that this one has not read. It starts again.
    return start_again(job)
  end
  if conflict then return fail_job(job, 'VERSION_CONFLICT', conflict) end

  local outcome_key = key('outcome', job)
  if result_name == '' then
    charge_job(job, #given.outcome)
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
