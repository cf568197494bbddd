-- The ledger: which units were sent to Celery, and which are running. Celery decides where and when
-- a unit runs. The ledger is there to notice when one is lost, and to limit how much is sent.
--
-- A unit is "<job> <stage> <index> <round>". Until it is done it has an entry, and is in one state:
--   in a backlog  it is the first unit of a job, and its line has no room for another message
--   sent          a message for it should be in its queue
--   claimed       a worker runs it, and keeps renewing the claim
-- A line is the jobs of one project that go to one pool of workers.

local function own_key(...) return key(RELEASE, ...) end
local ENTRIES, QUEUES = own_key('entries'), own_key('queues')
-- Units that are not claimed, by when they began to wait; claimed ones, by when the claim lapses.
local WAITING, CLAIMS = own_key('waiting'), own_key('claims')
local MESSAGES_A_LINE = 8
-- A job is small while its project has few jobs, and none of its stages has many units.
local FEW_JOBS, FEW_UNITS = 4, 16

local function entry_of(unit) return cjson.decode(redis.call('HGET', ENTRIES, unit) or '{}') end

-- Removes a unit from its present state, and returns the entry that it had.
local function take_out(unit)
  local entry = entry_of(unit)
  if entry.line then
    redis.call('ZREM', own_key('backlog', entry.line), unit)
    redis.call('SREM', own_key('messages', entry.line), unit)
  end
  if entry.queue then redis.call('ZREM', own_key('sent', entry.queue), unit) end
  redis.call('ZREM', CLAIMS, unit)
  redis.call('HDEL', ENTRIES, unit)
  return entry
end

local function line_of(job) return project_of(job) .. ':' .. job_field(job, 'pool') end

-- Workers take from their queues in turn. With a short queue for each stage, a small job can go
-- through all its stages between two long units, and still no number of small jobs starves a large one.
local function short_queue(job, stage) return RELEASE .. ':short:' .. stage .. ':' .. job_field(job, 'pool') end

local function queue_of(job)
  local has_few_jobs = redis.call('SCARD', key('active', project_of(job))) <= FEW_JOBS
  if has_few_jobs and not job_field(job, 'is_large') then return short_queue(job, job_field(job, 'stage')) end
  return RELEASE .. ':long:' .. job_field(job, 'pool')
end

local function record_as_sent(unit, queue)
  local line = line_of(job_of(unit))
  take_out(unit)
  redis.call('HSET', ENTRIES, unit, cjson.encode({line = line, queue = queue}))
  redis.call('SADD', own_key('messages', line), unit)
  redis.call('ZADD', own_key('sent', queue), now, unit)
  redis.call('SADD', QUEUES, queue)
  redis.call('ZADD', WAITING, 'NX', now, unit)
end

local function send(unit)
  local queue = queue_of(job_of(unit))
  record_as_sent(unit, queue)
  table.insert(outbox.messages, {unit, queue})
end

-- Begins the oldest jobs of a line while it has room. A project that is over its budget has room for
-- one message, so it ends the jobs that it has begun first. A job with no pool yet cannot begin.
local function admit(line)
  while line do
    local unit = redis.call('ZRANGE', own_key('backlog', line), 0, 0)[1]
    if not unit then return end
    local job = job_of(unit)
    local room = MESSAGES_A_LINE
    if is_over_budget(project_of(job), 0, job_field(job, 'budget') or math.huge) then room = 1 end
    if not is_outstanding(unit) then
      take_out(unit)
      redis.call('ZREM', WAITING, unit)
    elseif job_field(job, 'pool') == '' or redis.call('SCARD', own_key('messages', line)) >= room then
      return
    else
      send(unit)
    end
  end
end

local function put_in_backlog(unit)
  local job = job_of(unit)
  local line = line_of(job)
  take_out(unit)
  redis.call('HSET', ENTRIES, unit, cjson.encode({line = line}))
  redis.call('ZADD', own_key('backlog', line), redis.call('ZSCORE', key('jobs', project_of(job)), job), unit)
  redis.call('ZADD', WAITING, 'NX', now, unit)
  admit(line)
end

local function forget(unit)
  redis.call('ZREM', WAITING, unit)
  admit(take_out(unit).line)
end
