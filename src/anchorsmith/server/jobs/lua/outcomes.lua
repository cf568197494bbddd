-- The end of a job that succeeds.

local CACHE_MS = 30 * 24 * 3600 * 1000

-- Anchors are saved under `result_name`; with none, the outcome goes and expires with the job.
function steps.succeed(given)
  if not is_outstanding(given.unit) then return end
  local job, version, result_name = job_of(given.unit), given.version, given.result_name
  local conflict = version ~= '' and given.digests and pin(given)
  if conflict and redis.call('HGET', key('scratch', job), 'was_pinned') == '0' then
    -- It may have been pinned by a split that this job has not read.
    return start_again(job, 'another job pinned its version meanwhile')
  end
  if conflict then return fail_job(job, 'VERSION_CONFLICT', conflict) end

  local outcome_key = key('outcome', job)
  if result_name == '' then
    charge_job(job, #given.outcome)
    redis.call('SET', outcome_key, given.outcome)
  else
    result_name = save_result(result_name, version, given.identity, given.outcome)
    outcome_key = key('result', result_name)
  end
  if given.cache_key ~= '' then
    redis.call('SET', key('cache', project_of(job), given.cache_key), outcome_key, 'PX', CACHE_MS)
  end
  add_to_count('cache_hits', given.cache_hit)
  end_job(job, 'SUCCEEDED', 'done', 1, 'result', result_name, 'cache_hit', given.cache_hit)
end
