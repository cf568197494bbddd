-- Results and dataset versions. They stay until they are deleted.

local function version_indexes(version)
  return {key('versions', project_of(version)), key('versions', dataset_of(version))}
end

local function result_indexes(name, version)
  if version == '' then return {key('results', project_of(name))} end
  return {key('results', project_of(name)), key('results', dataset_of(version)), key('results', version)}
end

-- Content without splits has the split "", and may be any one split of the version.
local function conflicting_split(pinned, digests)
  local known = {}
  for _, digest in pairs(pinned) do known[digest] = true end
  for split, digest in pairs(digests) do
    local unmatched = next(pinned) and (split == '' or pinned['']) and not known[digest]
    if (pinned[split] or digest) ~= digest or unmatched then return split end
  end
end

-- Pins a version to the digests, by split, unless it is pinned to other content; then it returns
-- what is wrong. Beside each pin is the revision of the reading that made it, or nothing for 1.
local function pin(given)
  local version, digests, revisions = given.version, given.digests, key('readings', given.version)
  local pinned = cjson.decode(redis.call('GET', key('version', version)) or '{}')
  local split = conflicting_split(pinned, digests)
  if split then
    for old in pairs(pinned) do
      local revision = tonumber(redis.call('HGET', revisions, old) or 1)
      local is_meant = digests[old] or digests[''] or old == ''
      if is_meant and revision < tonumber(given.reading_revision) then pinned[old] = nil end
    end
    local conflict = version .. ' is pinned to other content'
      .. (split == '' and '' or ' in its ' .. split .. ' split') .. ', not to ' .. digests[split]
    if conflicting_split(pinned, digests) then return conflict .. '; give the changed data a new version' end
    if given.repin == '0' then
      return conflict .. '. The reading of some files has changed since the release that pinned it. '
        .. 'If the files are the same, pin it again with --repin, which keeps its results; '
        .. 'if not, give them a new version'
    end
  end
  for name, digest in pairs(digests) do
    pinned[name] = digest
    redis.call('HSET', revisions, name, given.reading_revision)
  end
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
  redis.call('DEL', key('version', version), key('readings', version))
  return 0
end
