-- Which workers are alive, and which pool of them a job goes to. `routing.py` chooses the pool.

local WORKER_MS, SWEPT_MS, REVIEW_MS = 7000, 4000, 5000
local OFFER_MS = 7 * 24 * 3600 * 1000
-- How long a job waits for a root that no worker has had.
local STRAY_MS = 30000

-- Returns how many times the wait for a front's sweep has doubled, or -1 while all is well.
function steps.heartbeat(given)
  if given.is_healthy == '1' then redis.call('ZADD', key('workers'), now + WORKER_MS, RELEASE .. ' ' .. given.worker) end
  redis.call('ZADD', key('offers'), now + WORKER_MS, given.offer)
  redis.call('ZREMRANGEBYSCORE', key('offers'), 0, now - OFFER_MS)
  local waited = (now - count('swept')) / SWEPT_MS
  if waited < 1 or count('swept') == 0 then return -1 end
  return math.floor(math.log(waited) / math.log(2))
end

-- Returns whether the caller is to review the routes: when the fleet has changed, and every 5 s.
function steps.begin_review(given)
  if count('pending_units') == 0 or redis.call('GET', own_key('reviewed')) == given.fleet then return false end
  redis.call('SET', own_key('reviewed'), given.fleet, 'PX', REVIEW_MS)
  return true
end

local function has_strayed_too_long(job, is_stray)
  if not is_stray then
    redis.call('HDEL', key('job', job), 'stray_since')
    return false
  end
  redis.call('HSETNX', key('job', job), 'stray_since', now)
  return now - job_field(job, 'stray_since') > STRAY_MS
end

-- Gives a job its route. One whose units are not in this release's ledger has to start again.
function steps.reroute(given)
  local job, route = given.job, given.route
  if not is_active(job) then return end
  local units = redis.call('HKEYS', key('attempts', job))
  local is_own = #units > 0 and redis.call('HEXISTS', ENTRIES, units[1]) == 1
  if not is_own and given.takes_over == '0' then return end
  if has_strayed_too_long(job, given.is_stray == '1') then return fail_job(job, 'OUTSIDE_ROOTS', route.obstacle) end

  local has_moved = job_field(job, 'pool') ~= route.pool
  if job_field(job, 'obstacle') ~= route.obstacle then announce(job) end
  set_route(job, route)
  if not is_own then return start_again(job, 'another release had it') end
  for _, unit in ipairs(has_moved and units or {}) do
    local entry = entry_of(unit)
    if not entry.queue then
      put_in_backlog(unit)
    elseif not entry.task then
      send(unit)
    end
  end
end
