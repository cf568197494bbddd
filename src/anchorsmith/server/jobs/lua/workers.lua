-- Which workers are alive, and which of them may take units.
--
-- Only those of the highest rank may. Rank rises with the release, and is 0 for a worker that cannot
-- see its roots. So one release works at a time, and it starts again any job that another began.

local WORKER_MS, SWEPT_MS = 7000, 4000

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

local function enrol(worker, rank)
  if rank ~= '0' then redis.call('ZADD', key('workers'), now + WORKER_MS, worker) end
  if not is_outranked(rank) then redis.call('SET', key('rank'), rank, 'PX', WORKER_MS) end
end

-- If no front sweeps here, they may have moved to another primary. Returns a word that changes each
-- time that the wait doubles, or '' while all is well.
local function without_front()
  local waited = (now - count('swept')) / SWEPT_MS
  if waited < 1 or count('swept') == 0 then return '' end
  return count('swept') .. ' ' .. math.floor(math.log(waited) / math.log(2))
end
