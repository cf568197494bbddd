-- The life of a job.
--
-- A unit is "<job> <stage> <index>". Once released it is in exactly one of two sorted sets until it
-- is done: `waiting`, scored by when to check that a message for it exists, or `running`, scored by
-- when its lease ends.

local WAITING, RUNNING = key('waiting'), key('running')
-- A job has only this many units in the queue, and each start releases another. Any number of
-- workers can join in, yet a new job never waits behind more than a few units of a large one.
local WINDOW = 4
local MESSAGE_GRACE_MS = 3000

local function announce(job)
  redis.call('HINCRBY', key('job', job), 'revision', 1)
  redis.call('HSET', key('job', job), 'updated', now)
  redis.call('PUBLISH', key('changes'), job)
end

-- Returns the units that now need a message.
local function release_units(job, how_many)
  local stage, released, total = unpack(redis.call('HMGET', key('job', job), 'stage', 'released', 'total'))
  local units = {}
  for index = tonumber(released), math.min(released + how_many, tonumber(total)) - 1 do
    local unit = job .. ' ' .. stage .. ' ' .. index
    redis.call('ZADD', WAITING, now + MESSAGE_GRACE_MS, unit)
    table.insert(units, unit)
  end
  redis.call('HINCRBY', key('job', job), 'released', #units)
  return units
end

local function begin_stage(job, stage, total)
  redis.call('HSET', key('job', job), 'stage', stage, 'done', 0, 'released', 0, 'total', total)
  redis.call('DEL', key('attempts', job))
  add_to_count('pending_units', total)
  return release_units(job, WINDOW)
end

local function end_job(job, state, ...)
  local stage, released, done, total =
    unpack(redis.call('HMGET', key('job', job), 'stage', 'released', 'done', 'total'))
  redis.call('UNLINK', key('attempts', job), key('scratch', job))
  for index = 0, released - 1 do
    local unit = job .. ' ' .. stage .. ' ' .. index
    redis.call('ZREM', WAITING, unit)
    redis.call('ZREM', RUNNING, unit)
  end
  redis.call('HSET', key('job', job), 'state', state, ...)
  redis.call('SREM', key('active', project_of(job)), job)
  redis.call('ZREM', key('deadlines'), job)
  redis.call('ZADD', key('finished'), now, job)
  add_to_count('pending_units', done - total)
  add_to_count(state, 1)
  announce(job)
end

local function fail_job(job, reason, message) end_job(job, 'FAILED', 'reason', reason, 'message', message) end

-- Returns the job's name and the units to publish, or the reason for a refusal and nothing.
-- `most_active` is 0 when Redis is too full for any new job.
function steps.create(given)
  local job, project = given.job, project_of(given.job)
  local request = key('request', project, given.request_id)
  local earlier = redis.call('GET', request)
  if earlier then
    local payload, result = unpack(redis.call('HMGET', key('job', earlier), 'payload', 'result'))
    if payload ~= given.request_hash then return {'REQUEST_ID_REUSED', {}} end
    local was_deleted = (result or '') ~= '' and redis.call('EXISTS', key('result', result)) == 0
    if not was_deleted then return {earlier, {}} end
  end
  if redis.call('SCARD', key('active', project)) >= tonumber(given.most_active) then
    return {'BUSY', {}}
  end

  redis.call('SET', key('layout'), LAYOUT)
  if earlier then redis.call('HDEL', key('job', earlier), 'request') end
  redis.call('SET', request, job)
  redis.call('HSET', key('job', job), 'created', given.job_message, 'state', 'QUEUED',
    'roots', given.roots, 'request', request, 'payload', given.request_hash)
  redis.call('SADD', key('active', project), job)
  add_newest(key('jobs', project), job)
  if given.timeout_ms ~= '0' then
    redis.call('ZADD', key('deadlines'), now + given.timeout_ms, job)
  end
  add_to_count('created', 1)
  announce(job)
  return {job, begin_stage(job, 1, 1)}
end

local function cancel(job)
  if redis.call('SISMEMBER', key('active', project_of(job)), job) == 1 then end_job(job, 'CANCELLED') end
end

-- Its result stays.
local function delete_job(job)
  cancel(job)
  redis.call('ZREM', key('jobs', project_of(job)), job)
  redis.call('ZREM', key('finished'), job)
  redis.call('UNLINK', key('job', job), key('outcome', job),
    redis.call('HGET', key('job', job), 'request') or key('nothing'))
end

function steps.cancel(given) cancel(given.job) end

function steps.delete_job(given) delete_job(given.job) end
