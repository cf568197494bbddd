-- The end of a job that succeeds.

local CACHE_MS = 30 * 24 * 3600 * 1000

-- Returns what is wrong, if the job has read other content than one of its versions is pinned to.
local function pin_versions(job, given)
  local place = redis.call('ZSCORE', key('jobs', project_of(job)), job)
  for _, offer in ipairs(cjson.decode(given.pins)) do
    local conflict = pin(offer, given.origin, given.repin == '1', place)
    if conflict then return conflict end
  end
end

-- Anchors are saved under `result_name`; with none, the outcome goes and expires with the job.
function steps.succeed(given)
  if not is_outstanding(given.unit) then return end
  local job = job_of(given.unit)
  local conflict = pin_versions(job, given)
  if conflict and redis.call('HGET', key('scratch', job), 'was_pinned') == '0' then
    -- It may have been pinned by a split that this job has not read.
    return start_again(job, 'another job pinned its version meanwhile')
  end
  if conflict then return fail_job(job, 'VERSION_CONFLICT', conflict) end

  -- Whatever holds the outcome also records its entry in the cache, so that the two go together.
  local cache_entry = key('cache', project_of(job), given.cache_key)
  local outcome_key = key('outcome', job)
  local result_name = ''
  if given.result_name then
    result_name = save_result(given.result_name, given.version, given.identity, given.outcome)
    outcome_key = key('result', result_name)
    redis.call('HSET', key('identities', project_of(job)), 'cache ' .. result_name, cache_entry)
  else
    charge_job(job, #given.outcome)
    redis.call('SET', outcome_key, given.outcome)
    redis.call('HSET', key('job', job), 'cache', cache_entry)
  end
  if given.cache_key ~= '' then redis.call('SET', cache_entry, outcome_key, 'PX', CACHE_MS) end
  add_to_count('cache_hits', given.cache_hit)
  end_job(job, 'SUCCEEDED', 'done', 1, 'result', result_name, 'cache_hit', given.cache_hit)
end
