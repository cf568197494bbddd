-- The bytes that each project holds, by kind: results, versions, jobs, working and uploads.

-- What Redis spends on a stored thing beside its value: names, and places in indexes.
local OVERHEAD_BYTES = 1024
local BUDGET_SHARE = 0.25

local function bytes_of(value_key)
  if redis.call('EXISTS', value_key) == 0 then return 0 end
  return redis.call('STRLEN', value_key) + OVERHEAD_BYTES
end

local function owner_of(upload) return string.match(upload, '^[^:]+') end

local function version_bytes(name)
  return redis.call('EXISTS', key('version', name)) * OVERHEAD_BYTES + redis.call('STRLEN', key('origin', name))
end

-- The hash of a project's usage. If there is none yet, what the project has stored is counted.
local function usage_of(project)
  local usage = key('usage', project)
  if redis.call('EXISTS', usage) == 0 then
    for _, name in ipairs(redis.call('ZRANGE', key('results', project), 0, -1)) do
      add_to_field(usage, 'results', bytes_of(key('result', name)))
    end
    for _, name in ipairs(redis.call('ZRANGE', key('versions', project), 0, -1)) do
      add_to_field(usage, 'versions', version_bytes(name))
    end
    for _, name in ipairs(redis.call('ZRANGE', key('jobs', project), 0, -1)) do
      local kept, working = unpack(redis.call('HMGET', key('job', name), 'bytes', 'scratch_bytes'))
      add_to_field(usage, 'jobs', tonumber(kept or 0))
      add_to_field(usage, 'working', tonumber(working or 0))
    end
    for _, upload in ipairs(redis.call('ZRANGE', key('uploads'), 0, -1)) do
      if owner_of(upload) == project then add_to_field(usage, 'uploads', bytes_of(key('upload', upload))) end
    end
  end
  return usage
end

-- Call it before the change that it accounts for.
local function charge(name, kind, bytes)
  if bytes ~= 0 then add_to_field(usage_of(project_of(name)), kind, bytes) end
end

local function held_bytes(project)
  local total = 0
  for _, bytes in ipairs(redis.call('HVALS', usage_of(project))) do total = total + bytes end
  return total
end

-- Unless `limits.fixed` sets it, a budget is a share of what the other projects leave, so some room
-- is always left for one more. What is kept of object stores counts as room, since it gives way.
local function budget_of(project, limits)
  if limits.fixed ~= '0' then return tonumber(limits.fixed) end
  local room = limits.free + count('old_objects_bytes') + count('new_objects_bytes')
  return math.max(math.floor((room + held_bytes(project)) * BUDGET_SHARE), 0)
end

local function is_over_budget(project, more, budget) return held_bytes(project) + more > tonumber(budget) end

-- What the front needs to explain a refusal: the budget, and then each kind with its bytes.
local function account(project, budget) return {budget, unpack(redis.call('HGETALL', usage_of(project)))} end

-- Returns the bytes that the project holds, and its budget.
function steps.usage(given) return {held_bytes(given.project), budget_of(given.project, given.limits)} end
