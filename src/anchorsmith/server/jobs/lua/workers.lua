-- Which workers are alive, and which of them may take units.
--
-- Only those of the highest rank may. Rank rises with the release, and is 0 for a worker that cannot
-- see its roots. So one release works at a time, and it starts again any job that another began.

local WORKER_MS = 7000

local function is_outranked(rank) return tonumber(rank) < tonumber(redis.call('GET', key('rank')) or 0) end

-- Release 0.1 stored its unfinished jobs in these two sets, with messages in `queue`.
local function migrate_unfinished_jobs()
  local jobs = {}
  for _, set in ipairs({key('waiting'), key('running')}) do
    for _, unit in ipairs(redis.call('ZRANGE', set, 0, -1)) do
      if not jobs[job_of(unit)] then start_again(job_of(unit)) end
      jobs[job_of(unit)] = true
    end
  end
  redis.call('UNLINK', key('waiting'), key('running'), key('queue'))
end

function steps.heartbeat(given)
  if given.rank ~= '0' then redis.call('ZADD', key('workers'), now + WORKER_MS, given.worker) end
  if not is_outranked(given.rank) then redis.call('SET', key('rank'), given.rank, 'PX', WORKER_MS) end
  migrate_unfinished_jobs()
end
