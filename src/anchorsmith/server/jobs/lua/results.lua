-- Results and dataset versions. They stay until they are deleted.

local function result_indexes(name, version)
  if version == '' then return {key('results', project_of(name))} end
  return {key('results', project_of(name)), key('results', dataset_of(version)), key('results', version)}
end

-- Returns the result's name, which is an earlier one's if that has the same `identity`.
-- `identities:PROJECT` maps each identity to its name, and back.
local function save_result(name, version, identity, result)
  local identities = key('identities', project_of(name))
  local earlier = redis.call('HGET', identities, identity)
  if earlier and redis.call('EXISTS', key('result', earlier)) == 1 then return earlier end
  charge(name, 'results', #result + OVERHEAD_BYTES)
  redis.call('HSET', identities, identity, name, name, identity)
  redis.call('SET', key('result', name), result)
  for _, index in ipairs(result_indexes(name, version)) do add_newest(index, name) end
  return name
end

local function delete_result(name, version)
  local identities = key('identities', project_of(name))
  charge(name, 'results', -bytes_of(key('result', name)))
  redis.call('HDEL', identities, name, redis.call('HGET', identities, name) or name)
  for _, index in ipairs(result_indexes(name, version)) do redis.call('ZREM', index, name) end
  redis.call('DEL', key('result', name))
end

function steps.delete_result(given) delete_result(given.name, given.version) end

-- Returns how many results stand in the way.
function steps.delete_version(given)
  local version = given.version
  local results = redis.call('ZRANGE', key('results', version), 0, -1)
  if #results > 0 and given.force == '0' then return #results end
  for _, name in ipairs(results) do delete_result(name, version) end
  charge(version, 'versions', -version_bytes(version))
  for _, index in ipairs(version_indexes(version)) do redis.call('ZREM', index, version) end
  redis.call('DEL', key('version', version), key('readings', version), key('origin', version))
  return 0
end
