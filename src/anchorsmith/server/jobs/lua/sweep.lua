-- Does all that is due. Returns the workers to wake, and the jobs whose worker was lost.
function steps.sweep(given)
  local function due(set, moment) return ipairs(redis.call('ZRANGEBYSCORE', set, 0, moment, 'LIMIT', 0, 5000)) end
  for _, job in due(key('deadlines'), now) do
    fail_job(job, 'DEADLINE_EXCEEDED', 'the job did not finish within its timeout')
  end
  for _, job in due(key('finished'), now - given.job_ms) do delete_job(job) end
  for _, upload in due(UPLOADS, now) do drop_upload(upload) end
  trim_objects(tonumber(given.objects_budget_bytes))
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now)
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
