-- What a job says of itself: a record of each stage that it has begun, and its latest setbacks.

local MOST_WORKERS, MOST_SETBACKS = 32, 10

local function list_of(job, field) return cjson.decode(job_field(job, field) or '[]') end

-- Lets `change` alter the record of the present stage. Returns whether it did.
local function change_stage_record(job, change)
  local stages = list_of(job, 'stages')
  if #stages == 0 or change(stages[#stages]) == false then return false end
  redis.call('HSET', key('job', job), 'stages', cjson.encode(stages))
  return true
end

local function record_stage_end(job)
  change_stage_record(job, function(record) record.end_time = record.end_time or now end)
end

local function record_stage_ready(job, stage, units)
  record_stage_end(job)
  local stages = list_of(job, 'stages')
  table.insert(stages, {stage = tonumber(stage), units = tonumber(units), retries = 0, ready_time = now})
  redis.call('HSET', key('job', job), 'stages', cjson.encode(stages))
end

-- Returns whether the worker is new to the stage.
local function record_worker(job, worker)
  return change_stage_record(job, function(record)
    record.workers = record.workers or {}
    for place, known in ipairs(record.workers) do
      if known == worker or place == MOST_WORKERS then return false end
    end
    table.insert(record.workers, worker)
    record.start_time = record.start_time or now
  end)
end

local function record_retry(job)
  add_to_count('retries', 1)
  change_stage_record(job, function(record) record.retries = record.retries + 1 end)
end

local function record_setback(job, text)
  local setbacks = list_of(job, 'setbacks')
  table.insert(setbacks, {time = now, stage = tonumber(job_field(job, 'stage')), message = text})
  if #setbacks > MOST_SETBACKS then table.remove(setbacks, 1) end
  redis.call('HSET', key('job', job), 'setbacks', cjson.encode(setbacks))
  table.insert(outbox.warnings, {job, text})
  announce(job)
end
