-- Deleting many things at once. The front's `purge.py` chooses them.

-- `version_of` has the name of each job, result or version, with the version that it belongs to.
function steps.purge(given)
  for name, version in pairs(given.version_of or {}) do
    if name == version then
      delete_version(name, false)
    elseif string.match(name, '^projects/[^/]+/jobs/') then
      delete_job_and_upload(name)
    else
      delete_result(name, version)
    end
  end
end

-- Each of these two drops some of what a project has cached, and returns the cursor to go on from.

local function purge_objects(generation, scope, cursor)
  local objects = key('objects', generation)
  local next_cursor, found = unpack(redis.call('HSCAN', objects, cursor, 'MATCH', scope .. '*', 'COUNT', 2000))
  for i = 1, #found, 2 do
    local bytes = #found[i] + #found[i + 1] + FIELD_BYTES
    if redis.call('HDEL', objects, found[i]) == 1 then add_to_count(generation .. '_objects_bytes', -bytes) end
  end
  return next_cursor
end

-- An entry that an earlier release made is not deleted with its outcome.
local function purge_stale_entries(project, cursor)
  local next_cursor, entries = unpack(redis.call('SCAN', cursor, 'MATCH', key('cache', project, '*'), 'COUNT', 2000))
  for _, entry in ipairs(entries) do
    if redis.call('EXISTS', redis.call('GET', entry) or entry) == 0 then redis.call('DEL', entry) end
  end
  return next_cursor
end

-- `part` is "entries", or a generation of objects.
function steps.purge_cache(given)
  if given.part == 'entries' then return purge_stale_entries(given.project, given.cursor) end
  return purge_objects(given.part, given.scope, given.cursor)
end
