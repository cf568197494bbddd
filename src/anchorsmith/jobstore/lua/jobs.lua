-- The life of a job. Its `attempts` hash counts the attempts at each unit that is outstanding.

-- Returns the next unit of the job's stage, now outstanding, or nothing if there is no other.
local function next_unit(job)
  local stage, index, total, round = unpack(redis.call('HMGET', key('job', job), 'stage', 'released', 'total', 'round'))
  if index == total then return end
  local unit = table.concat({job, stage, index, round}, ' ')
  redis.call('HINCRBY', key('job', job), 'released', 1)
  redis.call('HSET', key('attempts', job), unit, 0)
  return unit
end

-- Returns its first unit. A stage can come again, so units also carry the number of their round.
local function begin_stage(job, stage, total)
  redis.call('HINCRBY', key('job', job), 'round', 1)
  redis.call('HSET', key('job', job), 'stage', stage, 'done', 0, 'released', 0, 'total', total)
  if tonumber(total) > FEW_UNITS then redis.call('HSET', key('job', job), 'is_large', 1) end
  add_to_count('pending_units', total)
  record_stage_ready(job, stage, total)
  return next_unit(job)
end

local function drop_work(job)
  local units = redis.call('HKEYS', key('attempts', job))
  local done, total, bytes = unpack(redis.call('HMGET', key('job', job), 'done', 'total', 'scratch_bytes'))
  add_to_count('pending_units', done - total)
  charge(job, 'working', -(bytes or 0))
  redis.call('HDEL', key('job', job), 'scratch_bytes')
  redis.call('UNLINK', key('attempts', job), key('scratch', job))
  for _, unit in ipairs(units) do forget(unit) end
end

local function start_again(job, cause)
  drop_work(job)
  redis.call('HDEL', key('job', job), 'objects', 'reused', 'best')
  record_setback(job, 'started again, because ' .. cause)
  put_in_backlog(begin_stage(job, 1, 1))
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
  redis.call('HDEL', key('job', job), 'obstacle', 'needs')
  record_stage_end(job)
  table.insert(outbox.ended, job)
  announce(job)
end

local function fail_job(job, reason, message) end_job(job, 'FAILED', 'reason', reason, 'message', message) end

-- For what is kept until the job is deleted.
local function charge_job(job, bytes)
  charge(job, 'jobs', bytes + OVERHEAD_BYTES)
  redis.call('HINCRBY', key('job', job), 'bytes', bytes + OVERHEAD_BYTES)
end

local function set_route(job, route)
  if route.obstacle ~= '' and route.obstacle ~= job_field(job, 'obstacle') then
    table.insert(outbox.warnings, {job, route.obstacle})
  end
  for field, value in pairs(route) do redis.call('HSET', key('job', job), field, value) end
end

-- Returns the job's name, or the reason for a refusal and any account that explains it.
-- `most_active` is 0 when Redis is too full for any new job.
function steps.create(given)
  local job, project = given.job, project_of(given.job)
  local request = key('request', project, given.request_id)
  local earlier = redis.call('GET', request)
  if earlier then
    local payload, result = unpack(redis.call('HMGET', key('job', earlier), 'payload', 'result'))
    if payload ~= given.request_hash then return {'REQUEST_ID_REUSED'} end
    local was_deleted = (result or '') ~= '' and redis.call('EXISTS', key('result', result)) == 0
    if not was_deleted then return {earlier} end
  end
  if redis.call('SCARD', key('active', project)) >= tonumber(given.most_active) then return {'BUSY'} end
  local bytes = #given.job_message + #given.roots
  local budget = budget_of(project, given.limits)
  if is_over_budget(project, bytes + OVERHEAD_BYTES, budget) then return {'OVER_BUDGET', account(project, budget)} end

  redis.call('SET', key('layout'), LAYOUT)
  if earlier then redis.call('HDEL', key('job', earlier), 'request') end
  redis.call('SET', request, job)
  redis.call('HSET', key('job', job), 'created', given.job_message, 'created_by', RELEASE, 'began', now,
    'state', 'QUEUED', 'roots', given.roots, 'request', request, 'payload', given.request_hash,
    'budget', budget)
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
  set_route(job, given.route)
  put_in_backlog(begin_stage(job, 1, 1))
  return {job}
end

local function cancel(job)
  if is_active(job) then end_job(job, 'CANCELLED') end
end

-- Its result stays.
local function delete_job(job)
  cancel(job)
  local request, bytes, upload, cache_entry =
    unpack(redis.call('HMGET', key('job', job), 'request', 'bytes', 'upload', 'cache'))
  charge(job, 'jobs', -(bytes or 0))
  redis.call('ZREM', key('jobs', project_of(job)), job)
  redis.call('ZREM', key('finished'), job)
  delete_outcome(key('outcome', job), cache_entry)
  redis.call('UNLINK', key('job', job), request or key('nothing'))
  return upload
end

local function delete_job_and_upload(job)
  local upload = delete_job(job)
  if upload then drop_upload(upload) end
end

function steps.cancel(given) cancel(given.job) end

function steps.delete_job(given) delete_job_and_upload(given.job) end
