-- Results and dataset versions. They stay until they are deleted.

local function version_indexes(version)
  return {key('versions', project_of(version)), key('versions', dataset_of(version))}
end

local function result_indexes(name, version)
  if version == '' then return {key('results', project_of(name))} end
  return {key('results', project_of(name)), key('results', dataset_of(version)), key('results', version)}
end

-- Pins a version to these digests, by split, unless it is pinned to other content; then it returns
-- what is wrong. Content without splits has the split "", and may be any one split of the version.
local function pin(version, digests)
  local pinned = cjson.decode(redis.call('GET', key('version', version)) or '{}')
  local known = {}
  for _, digest in pairs(pinned) do known[digest] = true end
  for split, digest in pairs(digests) do
    local unmatched = next(pinned) and (split == '' or pinned['']) and not known[digest]
    if (pinned[split] or digest) ~= digest or unmatched then
      return version .. ' is pinned to other content' .. (split == '' and '' or ' in its ' .. split .. ' split')
        .. ', not to ' .. digest .. '; give the changed data a new version'
    end
  end
  for split, digest in pairs(digests) do pinned[split] = digest end
  redis.call('SET', key('version', version), cjson.encode(pinned))
  for _, index in ipairs(version_indexes(version)) do add_newest(index, version) end
end

local function save_result(name, version, result)
  redis.call('SET', key('result', name), result)
  for _, index in ipairs(result_indexes(name, version)) do add_newest(index, name) end
end

local function delete_result(name, version)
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
  for _, index in ipairs(version_indexes(version)) do redis.call('ZREM', index, version) end
  redis.call('DEL', key('version', version))
  return 0
end
