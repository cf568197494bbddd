-- Pins of dataset versions to their content. `version:NAME` has a digest for each split.
-- `readings:NAME` has, for each split, the revision of the reading that pinned it, or nothing for 1;
-- and digests of what options found: the content that each `--split` chose, and image sizes.

local function version_indexes(version)
  return {key('versions', project_of(version)), key('versions', dataset_of(version))}
end

local function values_of(map)
  local values = {}
  for _, value in pairs(map) do values[value] = true end
  return values
end

-- A split under a new name must be pinned content, or come together with all that is pinned.
-- Also returns whether the split has a pin of its own.
local function conflicting_split(pinned, digests)
  local known, offered, has_all = values_of(pinned), values_of(digests), true
  for digest in pairs(known) do has_all = has_all and offered[digest] end
  for split, digest in pairs(digests) do
    if (pinned[split] or digest) ~= digest then return split, true end
  end
  for split, digest in pairs(digests) do
    if not (known[digest] or has_all) then return split, false end
  end
end

-- Drops from `pinned` what an earlier reading made. Returns what is wrong, if that may not be done.
local function settle_conflict(given, pinned, split, has_own_pin)
  local version, digests = given.version, given.digests
  local conflict = version .. ' is pinned to other content'
    .. ': the ' .. (split == '' and 'data' or split .. ' split') .. ' that was read has the digest ' .. digests[split]
  for old in pairs(pinned) do
    local revision = tonumber(redis.call('HGET', key('readings', version), old) or 1)
    local is_meant = digests[old] or digests[''] or old == ''
    if is_meant and revision < tonumber(given.reading_revision) then pinned[old] = nil end
  end
  if conflicting_split(pinned, digests) then
    return conflict .. '; give the changed data a new version' .. (has_own_pin and '' or
      '. If it is another split of the same data, pin all the splits with `inspect` first')
  end
  if given.repin == '0' then
    return conflict .. '. The reading of some files has changed since the release that pinned it. '
      .. 'If the files are the same, pin it again with --repin, which keeps its results; '
      .. 'if not, give them a new version'
  end
end

-- Pins a version, unless it is pinned to other content; then it returns what is wrong.
local function pin(given)
  local version, readings = given.version, key('readings', given.version)
  local stored = redis.call('GET', key('version', version))
  local pinned = cjson.decode(stored or '{}')
  local split, has_own_pin = conflicting_split(pinned, given.digests)
  local conflict = split and settle_conflict(given, pinned, split, has_own_pin)
  if conflict then return conflict end
  for field, digest in pairs(given.findings) do
    if (redis.call('HGET', readings, field) or digest) ~= digest then
      local what = string.match(field, '^sizes') and 'the same annotations on other images, or on images of other sizes'
        or 'other content for this choice of splits'
      return version .. ' is pinned to ' .. what .. '; give the changed data a new version'
    end
  end

  for field, digest in pairs(given.findings) do redis.call('HSET', readings, field, digest) end
  for name, digest in pairs(given.digests) do
    pinned[name] = digest
    redis.call('HSET', readings, name, given.reading_revision)
  end
  if not stored then
    charge(version, 'versions', OVERHEAD_BYTES + #given.origin)
    redis.call('SET', key('origin', version), given.origin)
  end
  redis.call('SET', key('version', version), cjson.encode(pinned))
  for _, index in ipairs(version_indexes(version)) do add_newest(index, version) end
end
