-- What is done regularly: the fronts' sweep, and the workers' heartbeat.

local function due(set, moment) return ipairs(redis.call('ZRANGEBYSCORE', set, 0, moment, 'LIMIT', 0, 5000)) end

-- Returns the workers to wake, and the jobs whose worker was lost.
local function recover_units()
  local lost = {}
  for _, unit in due(LEASES, now) do
    try_again(unit, 0, 'WORK_FAILED', 'the worker died or froze; it may have run out of memory')
    table.insert(lost, job_of(unit))
  end
  for _, unit in due(PAUSED, now) do
    redis.call('ZREM', PAUSED, unit)
    line_up(unit, 'first')
  end
  return {wake_ups(), lost}
end

function steps.sweep(given)
  for _, job in due(key('deadlines'), now) do
    fail_job(job, 'DEADLINE_EXCEEDED', 'the job did not finish within its timeout')
  end
  for _, job in due(key('finished'), now - given.job_ms) do delete_job(job) end
  for _, upload in due(UPLOADS, now) do drop_upload(upload) end
  trim_objects(tonumber(given.objects_budget_bytes))
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now)
  if now - count('swept') > SWEPT_MS / 2 then redis.call('HSET', key('counts'), 'swept', now) end
  return recover_units()
end

-- Workers recover units too, since the fronts may be of an older release.
function steps.heartbeat(given)
  enrol(given.worker, given.rank)
  migrate_unfinished_jobs()
  return {recover_units()[1], without_front()}
end
