-- Whose unit runs next. A unit is "<job> <stage> <index>". Until it is done it is in one of three
-- sorted sets: `ready`, by when it began to wait; `leases`, by when its lease ends; or `paused`, by
-- when to try it again. Ready units also stand in their project's line.

local READY, LEASES, PAUSED, TURNS = key('ready'), key('leases'), key('paused'), key('turns')
-- The token of each lease, and the number of leases of each project.
local HOLDERS, RUNNING = key('holders'), key('running_by_project')
-- A project's oldest jobs take turns, and the rest wait. That bounds its working data.
local JOBS_AT_ONCE = 8

-- `place` is 'first', 'last', or 'among' the jobs that are under way.
local function line_up(unit, place)
  local line = key('line', project_of(unit))
  local next_job = place == 'among' and redis.call('LINDEX', line, JOBS_AT_ONCE - 1)
  if next_job then
    redis.call('LINSERT', line, 'BEFORE', next_job, unit)
  else
    redis.call(place == 'first' and 'LPUSH' or 'RPUSH', line, unit)
  end
  redis.call('ZADD', READY, now, unit)
  redis.call('ZADD', TURNS, 'NX', microseconds, project_of(unit))
end

local function leave_line(unit)
  local project = project_of(unit)
  if redis.call('ZREM', READY, unit) == 1 then redis.call('LREM', key('line', project), 1, unit) end
  if redis.call('EXISTS', key('line', project)) == 0 then redis.call('ZREM', TURNS, project) end
end

local function running(project) return tonumber(redis.call('HGET', RUNNING, project) or 0) end

-- The project with the fewest running units goes next, and of those the one that has waited longest.
-- A spare process serves only a project that others keep from running at all.
local function next_unit(is_spare)
  local leases, chosen, fewest = redis.call('ZCARD', LEASES), nil, math.huge
  for _, project in ipairs(redis.call('ZRANGE', TURNS, 0, leases)) do
    local units = running(project)
    if units < fewest then chosen, fewest = project, units end
    if units == 0 then break end
  end
  if not chosen or (is_spare and (fewest > 0 or leases == 0)) then return end
  local unit = redis.call('LINDEX', key('line', chosen), 0)
  redis.call('ZADD', TURNS, microseconds, chosen)
  leave_line(unit)
  return unit
end

local function begin_lease(unit, token, ms)
  redis.call('ZADD', LEASES, now + ms, unit)
  redis.call('HSET', HOLDERS, unit, token)
  add_to_field(RUNNING, project_of(unit), 1)
end

local function end_lease(unit)
  if redis.call('ZREM', LEASES, unit) == 0 then return end
  redis.call('HDEL', HOLDERS, unit)
  add_to_field(RUNNING, project_of(unit), -1)
end

-- Spare processes wait on this list while their workers are busy.
local function call_spare(project)
  if running(project) > 0 or redis.call('EXISTS', LEASES) == 0 then return end
  redis.call('LPUSH', key('spare'), project)
  redis.call('PEXPIRE', key('spare'), 1000)
end

-- How many workers to wake. Each one that takes a unit asks again, so an idle fleet soon joins in,
-- and a busy one leaves no more than two messages in the queue.
local function wake_ups()
  if redis.call('EXISTS', READY) == 0 or redis.call('EXISTS', key('wake')) == 1 then return 0 end
  return count('pending_units') - redis.call('ZCARD', LEASES) > 1 and 2 or 1
end
