-- Every change to what is stored is a step: atomic, and harmless when repeated. These files run as
-- one script. A step is given one table of named arguments, all of them text.
-- docs/operations.md lists the keys.

local LAYOUT = 1
local steps = {}

local function key(...) return table.concat({'anchorsmith', ...}, ':') end
local function project_of(name) return string.match(name, '^projects/[^/]+') end
local function job_of(unit) return string.match(unit, '^%S+') end
local function dataset_of(version) return string.match(version, '^(.*)/versions/') end

local clock = redis.call('TIME')
local microseconds = clock[1] * 1e6 + clock[2]
local now = math.floor(microseconds / 1000)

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

-- A write that a full Redis allows too, for WAIT to follow.
function steps.mark() redis.call('SET', key('replicated'), '', 'PX', 1) end
