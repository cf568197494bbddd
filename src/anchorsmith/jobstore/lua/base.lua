-- Every change to what is stored is a step: atomic, and harmless when repeated. These files run as
-- one script. A step is given one table of named arguments, all of them text.
-- docs/operations.md lists the keys. RELEASE is set in a line that goes before them.

local LAYOUT = 1
local steps = {}
-- What the caller is to do after the step: messages to publish, and warnings and ended jobs to log.
local outbox = {messages = {}, warnings = {}, ended = {}}

local function key(...) return table.concat({'anchorsmith', ...}, ':') end
local function project_of(name) return string.match(name, '^projects/[^/]+') end
local function job_of(unit) return string.match(unit, '^%S+') end
local function dataset_of(version) return string.match(version, '^(.*)/versions/') end

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

if tonumber(redis.call('GET', key('layout')) or LAYOUT) > LAYOUT then
  return redis.error_reply('this Redis was written by a newer anchorsmith; upgrade to use it')
end

-- A full Redis refuses a script only at its first write. Deleting is always allowed, so accepted
-- jobs can go on, end, and give their memory back.
redis.call('DEL', key('nothing'))

local function add_to_count(name, amount) redis.call('HINCRBY', key('counts'), name, amount) end

local function count(name) return tonumber(redis.call('HGET', key('counts'), name) or 0) end

-- A field that comes to 0 is removed, so that a hash lasts only as long as what it counts.
local function add_to_field(hash, field, amount)
  if amount ~= 0 and redis.call('HINCRBY', hash, field, amount) == 0 then redis.call('HDEL', hash, field) end
end

local function add_newest(index, member)
  redis.call('ZADD', index, 'NX', redis.call('INCR', key('sequence')), member)
end

local function job_field(job, field) return redis.call('HGET', key('job', job), field) end

local function is_active(job) return redis.call('SISMEMBER', key('active', project_of(job)), job) == 1 end

local function is_outstanding(unit) return redis.call('HEXISTS', key('attempts', job_of(unit)), unit) == 1 end

local function revise(job)
  redis.call('HINCRBY', key('job', job), 'revision', 1)
  redis.call('HSET', key('job', job), 'updated', now)
end

-- Also wakes those who watch the job.
local function announce(job)
  revise(job)
  redis.call('PUBLISH', key('changes'), job)
end

-- A write that a full Redis allows too, for WAIT to follow.
function steps.mark() redis.call('SET', key('replicated'), '', 'PX', 1) end
