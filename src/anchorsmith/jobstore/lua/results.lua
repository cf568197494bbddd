-- Results and dataset versions. They stay until they are deleted.

local function result_indexes(name, version)
  if version == '' then return {key('results', project_of(name))} end
  return {key('results', project_of(name)), key('results', dataset_of(version)), key('results', version)}
end

-- Returns the result's name, which is an earlier one's if that has the same `identity`.
-- `identities:PROJECT` maps each identity to its name, and back, and "cache NAME" to the result's
-- entry in the cache.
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

-- An entry that leads to a later outcome by now stays.
local function delete_outcome(outcome_key, cache_entry)
  if cache_entry and redis.call('GET', cache_entry) == outcome_key then redis.call('DEL', cache_entry) end
  redis.call('UNLINK', outcome_key)
end

local function delete_result(name, version)
  local identities = key('identities', project_of(name))
  local identity, cache_entry = unpack(redis.call('HMGET', identities, name, 'cache ' .. name))
  charge(name, 'results', -bytes_of(key('result', name)))
  redis.call('HDEL', identities, name, 'cache ' .. name, identity or name)
  for _, index in ipairs(result_indexes(name, version)) do redis.call('ZREM', index, name) end
  delete_outcome(key('result', name), cache_entry)
end

-- Returns how many results stand in the way.
local function delete_version(version, with_results)
  local results = redis.call('ZRANGE', key('results', version), 0, -1)
  if #results > 0 and not with_results then return #results end
  for _, name in ipairs(results) do delete_result(name, version) end
  charge(version, 'versions', -version_bytes(version))
  for _, index in ipairs(version_indexes(version)) do redis.call('ZREM', index, version) end
  redis.call('DEL', key('version', version), key('readings', version), key('origin', version))
  return 0
end

function steps.delete_result(given) delete_result(given.name, given.version) end

function steps.delete_version(given) return delete_version(given.version, given.force == '1') end
