-- Boxes that clients have sent. An upload is "<project>:<id>". It stays for as long as an unfinished
-- job needs it, and for a while after it was last written or named.

local UPLOADS = key('uploads')
local UPLOAD_MS = 15 * 60 * 1000

local function charge_upload(upload, bytes) charge(owner_of(upload), 'uploads', bytes) end

local function keep_upload(upload) redis.call('ZADD', UPLOADS, now + UPLOAD_MS, upload) end

local function drop_upload(upload)
  if redis.call('EXISTS', key('needs', upload)) == 1 then return keep_upload(upload) end
  if not redis.call('ZSCORE', UPLOADS, upload) then return end
  charge_upload(upload, -bytes_of(key('upload', upload)))
  redis.call('ZREM', UPLOADS, upload)
  redis.call('UNLINK', key('upload', upload))
end

local function need_upload(upload, job)
  redis.call('SADD', key('needs', upload), job)
  redis.call('ZADD', UPLOADS, 'XX', now + UPLOAD_MS, upload)
end

-- Returns whether it is there already.
function steps.renew_upload(given)
  local upload = given.project .. ':' .. given.id
  if not redis.call('ZSCORE', UPLOADS, upload) then return false end
  keep_upload(upload)
  return true
end

-- Returns the project's account if there is no room for the piece.
function steps.write_upload(given)
  local upload, data = given.project .. ':' .. given.draft, given.data
  local written = redis.call('STRLEN', key('upload', upload))
  if #data == 0 or written ~= tonumber(given.offset) then return end
  local more = #data + (written == 0 and OVERHEAD_BYTES or 0)
  local budget = budget_of(given.project, given.limits)
  if is_over_budget(given.project, more, budget) then return account(given.project, budget) end
  charge_upload(upload, more)
  redis.call('APPEND', key('upload', upload), data)
  keep_upload(upload)
end

-- Gives a draft its lasting id. Returns whether all of it is there.
function steps.commit_upload(given)
  local draft, upload = given.project .. ':' .. given.draft, given.project .. ':' .. given.id
  local function is_whole(each) return redis.call('STRLEN', key('upload', each)) == tonumber(given.size) end
  if not (redis.call('ZSCORE', UPLOADS, upload) and is_whole(upload)) then
    if not is_whole(draft) then return false end
    redis.call('RENAME', key('upload', draft), key('upload', upload))
    redis.call('ZREM', UPLOADS, draft)
  end
  keep_upload(upload)
  return true
end

function steps.drop_upload(given) drop_upload(given.project .. ':' .. given.draft) end
