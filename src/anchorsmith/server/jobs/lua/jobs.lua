-- The life of a job. Its `attempts` hash has each unit that is released and not done. Only one of
-- a stage's new units is ready at a time: starting it releases the next.

local function announce(job)
  redis.call('HINCRBY', key('job', job), 'revision', 1)
  redis.call('HSET', key('job', job), 'updated', now)
  redis.call('PUBLISH', key('changes'), job)
end

local function is_active(job) return redis.call('SISMEMBER', key('active', project_of(job)), job) == 1 end

local function release_unit(job, place)
  local stage, released, total, budget =
    unpack(redis.call('HMGET', key('job', job), 'stage', 'released', 'total', 'budget'))
  if released == total then return end
  -- A project that is over its budget ends the jobs that it has begun before it begins more.
  if place == 'among' and budget and over_budget(project_of(job), 0, budget) then place = 'first' end
  local unit = job .. ' ' .. stage .. ' ' .. released
  redis.call('HINCRBY', key('job', job), 'released', 1)
  redis.call('HSET', key('attempts', job), unit, 0)
  line_up(unit, place)
end

local function begin_stage(job, stage, total, place)
  redis.call('HSET', key('job', job), 'stage', stage, 'done', 0, 'released', 0, 'total', total)
  add_to_count('pending_units', total)
  release_unit(job, place)
end

local function drop_work(job)
  for _, unit in ipairs(redis.call('HKEYS', key('attempts', job))) do
    leave_line(unit)
    end_lease(unit)
    redis.call('ZREM', PAUSED, unit)
  end
  local done, total, bytes = unpack(redis.call('HMGET', key('job', job), 'done', 'total', 'scratch_bytes'))
  add_to_count('pending_units', done - total)
  charge(job, 'working', -(bytes or 0))
  redis.call('HDEL', key('job', job), 'scratch_bytes')
  redis.call('UNLINK', key('attempts', job), key('scratch', job))
end

local function start_again(job)
  drop_work(job)
  redis.call('HDEL', key('job', job), 'objects', 'reused', 'best')
  begin_stage(job, 1, 1, 'among')
  announce(job)
end

local function end_job(job, state, ...)
  drop_work(job)
  local began, upload = unpack(redis.call('HMGET', key('job', job), 'began', 'upload'))
  if upload then redis.call('SREM', key('needs', upload), job) end
  if began then
    add_to_count('job_ms', now - began)
    add_to_count('job_ms_to_power_' .. math.ceil(math.log(math.max(now - began, 1)) / math.log(2)), 1)
  end
  redis.call('HSET', key('job', job), 'state', state, ...)
  redis.call('SREM', key('active', project_of(job)), job)
  redis.call('ZREM', key('deadlines'), job)
  redis.call('ZADD', key('finished'), now, job)
  add_to_count(state, 1)
  announce(job)
end

local function fail_job(job, reason, message) end_job(job, 'FAILED', 'reason', reason, 'message', message) end

-- For what is kept until the job is deleted.
local function charge_job(job, bytes)
  charge(job, 'jobs', bytes + OVERHEAD_BYTES)
  redis.call('HINCRBY', key('job', job), 'bytes', bytes + OVERHEAD_BYTES)
end

-- Returns the job's name and the number of workers to wake, or the reason for a refusal and any
-- usage that explains it. `most_active` is 0 when Redis is too full for any new job.
function steps.create(given)
  local job, project = given.job, project_of(given.job)
  local request = key('request', project, given.request_id)
  local earlier = redis.call('GET', request)
  if earlier then
    local payload, result = unpack(redis.call('HMGET', key('job', earlier), 'payload', 'result'))
    if payload ~= given.request_hash then return {'REQUEST_ID_REUSED', 0} end
    local was_deleted = (result or '') ~= '' and redis.call('EXISTS', key('result', result)) == 0
    if not was_deleted then return {earlier, wake_ups()} end
  end
  if redis.call('SCARD', key('active', project)) >= tonumber(given.most_active) then return {'BUSY', 0} end
  local bytes = #given.job_message + #given.roots
  local usage = over_budget(project, bytes + OVERHEAD_BYTES, given.budget_bytes)
  if usage then return {'OVER_BUDGET', usage} end

  redis.call('SET', key('layout'), LAYOUT)
  if earlier then redis.call('HDEL', key('job', earlier), 'request') end
  redis.call('SET', request, job)
  redis.call('HSET', key('job', job), 'created', given.job_message, 'created_by', given.release, 'began', now,
    'state', 'QUEUED', 'roots', given.roots, 'request', request, 'payload', given.request_hash,
    'budget', given.budget_bytes)
  charge_job(job, bytes)
  if given.upload ~= '' then
    redis.call('HSET', key('job', job), 'upload', project .. ':' .. given.upload)
    need_upload(project .. ':' .. given.upload, job)
  end
  redis.call('SADD', key('active', project), job)
  add_newest(key('jobs', project), job)
  if given.timeout_ms ~= '0' then
    redis.call('ZADD', key('deadlines'), now + given.timeout_ms, job)
  end
  add_to_count('created', 1)
  announce(job)
  begin_stage(job, 1, 1, 'last')
  call_spare(project)
  return {job, wake_ups()}
end

local function cancel(job)
  if is_active(job) then end_job(job, 'CANCELLED') end
end

-- Its result stays.
local function delete_job(job)
  cancel(job)
  local request, bytes, upload = unpack(redis.call('HMGET', key('job', job), 'request', 'bytes', 'upload'))
  charge(job, 'jobs', -(bytes or 0))
  redis.call('ZREM', key('jobs', project_of(job)), job)
  redis.call('ZREM', key('finished'), job)
  redis.call('UNLINK', key('job', job), key('outcome', job), request or key('nothing'))
  return upload
end

function steps.cancel(given) cancel(given.job) end

function steps.delete_job(given)
  local upload = delete_job(given.job)
  if upload then drop_upload(upload) end
end
