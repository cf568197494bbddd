-- Pins of dataset versions to their content. `version:NAME` has a digest for each split that a job
-- has read. `readings:NAME` has three kinds of field:
--   a split's name     the revision of the reading that pinned it, or nothing for 1
--   "splits REVISION"  the names of all the splits that the first job's source had
--   any other          a digest of what options found: the content that a `--split` chose, or image sizes
-- The worker's `pins.py` makes the pin that a job offers.

local function version_indexes(version)
  return {key('versions', project_of(version)), key('versions', dataset_of(version))}
end

local function values_of(map)
  local values = {}
  for _, value in pairs(map) do values[value] = true end
  return values
end

local function splits_field(offer) return 'splits ' .. offer.reading_revision end

-- A version that an earlier release pinned has no record of its splits, so any may be among them.
local function had_split(offer, split)
  local names = redis.call('HGET', key('readings', offer.version), splits_field(offer))
  return not names or values_of(cjson.decode(names))[split]
end

-- Returns a split that the version cannot have, and advice on it, or nothing if all is well.
-- A split that is not pinned yet must be pinned content under another name. Or else it must be one
-- of the version's splits, and come together with all that is pinned.
local function conflicting_split(pinned, offer)
  for split, digest in pairs(offer.digests) do
    if (pinned[split] or digest) ~= digest then return split, '' end
  end

  local pinned_digests = values_of(pinned)
  local offered_digests = values_of(offer.digests)
  local has_all = true
  for digest in pairs(pinned_digests) do has_all = has_all and offered_digests[digest] end
  for split, digest in pairs(offer.digests) do
    if not pinned_digests[digest] then
      if not had_split(offer, split) then return split, '. The version had no such split when it was pinned' end
      if not has_all then
        return split, '. If it is another split of the same data, pin all the splits with `inspect` first'
      end
    end
  end
end

local function remedy(offer)
  if not offer.is_recorded then return '; give the changed data a new version' end
  return '. Its source ' .. offer.source .. ' has changed since; `check --result` tries the '
    .. "version's anchors without reading it"
end

-- Drops from `pinned` what an earlier reading made. Returns what is wrong, if that may not be done.
local function settle_conflict(pinned, offer, may_repin)
  local split, advice = conflicting_split(pinned, offer)
  if not split then return end
  local digests = offer.digests
  local conflict = offer.version .. ' is pinned to other content: the '
    .. (split == '' and 'data' or split .. ' split') .. ' that was read has the digest ' .. digests[split]
  for old in pairs(pinned) do
    local revision = tonumber(redis.call('HGET', key('readings', offer.version), old) or 1)
    local is_meant = digests[old] or digests[''] or old == ''
    if is_meant and revision < offer.reading_revision then pinned[old] = nil end
  end
  if conflicting_split(pinned, offer) then return conflict .. remedy(offer) .. advice end
  if not may_repin then
    return conflict .. '. The reading of some files has changed since the release that pinned it. '
      .. 'If the files are the same, pin it again with --repin, which keeps its results; '
      .. 'if not, give them a new version'
  end
end

local function conflicting_finding(offer)
  for field, digest in pairs(offer.findings) do
    if (redis.call('HGET', key('readings', offer.version), field) or digest) ~= digest then
      local what = 'other content for this choice of splits'
      if string.match(field, '^sizes') then
        what = 'the same annotations on other images, or on images of other sizes'
      end
      return offer.version .. ' is pinned to ' .. what .. remedy(offer)
    end
  end
end

-- Pins a version, unless it is pinned to other content; then it returns what is wrong.
-- A new version takes the `place` of its job in the lists. So versions are in the order that they
-- were submitted, and a slow job on an older one does not make that the newest.
local function pin(offer, origin, may_repin, place)
  local version = offer.version
  local readings = key('readings', version)
  local stored = redis.call('GET', key('version', version))
  if offer.is_recorded and not stored then return version .. ' was deleted while it was compared' end
  local pinned = cjson.decode(stored or '{}')
  local conflict = settle_conflict(pinned, offer, may_repin) or conflicting_finding(offer)
  if conflict then return conflict end

  for field, digest in pairs(offer.findings) do redis.call('HSET', readings, field, digest) end
  for split, digest in pairs(offer.digests) do
    pinned[split] = digest
    redis.call('HSET', readings, split, offer.reading_revision)
  end
  if not stored then
    charge(version, 'versions', OVERHEAD_BYTES + #origin)
    redis.call('SET', key('origin', version), origin)
    redis.call('HSET', readings, splits_field(offer), cjson.encode(offer.declared_splits))
  end
  redis.call('SET', key('version', version), cjson.encode(pinned))
  for _, index in ipairs(version_indexes(version)) do redis.call('ZADD', index, 'NX', place, version) end
end
