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

-- Drops some of what one project has kept of object stores. Returns the cursor to go on from.
function steps.purge_objects(given)
  local objects = key('objects', given.generation)
  local cursor, found = unpack(redis.call('HSCAN', objects, given.cursor, 'MATCH', given.scope .. '*', 'COUNT', 2000))
  for i = 1, #found, 2 do
    local bytes = #found[i] + #found[i + 1] + FIELD_BYTES
    if redis.call('HDEL', objects, found[i]) == 1 then add_to_count(given.generation .. '_objects_bytes', -bytes) end
  end
  return cursor
end
