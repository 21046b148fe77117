// The script that keeps a shared list's items in Redis. docs/formats.md describes its keys.
//
// The items of one origin wait in a lane. A lane that has items also has exactly one waiting BullMQ job. The worker
// that gets this job takes items from the lane for as long as it holds the job, and another job is made for the next
// worker. So BullMQ's locks, stalls and delays apply to lanes, and a pause delays one job however many items wait.
//
// A client resends a command whose reply was lost, so every operation is safe to repeat.

export const VERSION = 1;

/** An item is tried alone once this many workers have died holding it. */
const SUSPECT_STRIKES = 2;
/** After this many it is not sent again. */
export const MOST_STRIKES = 4;
/** A job that was announced but not added within this time is added by whoever comes next. */
const OUTBOX_MS = 5000;
/** A lane that is deferred again and again is closed for twice as long each time, between these bounds. */
const [SHORTEST_CLOSURE_MS, LONGEST_BACKOFF_MS] = [1000, 600_000];
/** A worker takes at most this share of a lane, or else a few items, so that the end of a list is shared too. */
const [LANE_SHARE, FEW_ITEMS] = [0.25, 8];
/** Each call does a bounded amount of work, since Redis serves nobody else meanwhile. */
const MOST_AT_ONCE = 2000;

export const SCRIPT = `
local base, call, request = KEYS[1], redis.call, cjson.decode(ARGV[1])
local meta, lanes, outbox, closed = base .. 'meta', base .. 'lanes', base .. 'outbox', base .. 'closed'
local holders, strikes, failures, adders = base .. 'holders', base .. 'strikes', base .. 'failures', base .. 'adders'
local version = call('HGET', meta, 'version')
if version and version ~= '${VERSION}' then return redis.error_reply('VERSION ' .. version) end
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local reply, changes, touched = {}, {}, {}

local function count(name, change) changes[name] = (changes[name] or 0) + change end
local function total(name) return (tonumber(call('HGET', meta, name)) or 0) + (changes[name] or 0) end
local function originOf(lane) return string.match(lane, ' (.*)') end
local function closedFor(lane) return math.max(0, (tonumber(call('ZSCORE', closed, lane)) or 0) - now) end

local function push(command, lane, entry)
  call(command, base .. 'lane:' .. lane, entry)
  touched[lane] = true
  count('waiting', 1)
end

-- A digest's first three digits choose one of 4,096 keys, and the rest is its name there.
local function shard(prefix, digest) return base .. prefix .. string.sub(digest, 1, 3), string.sub(digest, 4) end
local function isAdmitted(digest) return call('SISMEMBER', shard('seen:', digest)) == 1 end

local function admit(digest, origin, entry)
  if call('SADD', shard('seen:', digest)) == 0 then return end
  push('RPUSH', 'new ' .. origin, entry)
  count('admitted', 1)
end

local function add(items)
  for _, item in ipairs(items) do
    local digest, origin, entry, depth = unpack(item)
    if not depth then
      admit(digest, origin, entry)
    elseif not isAdmitted(digest) and call('SADD', base .. 'staged:' .. depth, digest) == 1 then
      -- A page may wait at two depths. It is admitted at the lesser one.
      call('RPUSH', base .. 'depth:' .. depth, digest .. ' ' .. origin .. ' ' .. entry)
      call('ZADD', base .. 'depths', depth, depth)
    end
  end
end

local function status()
  local deferred, deferredMs = 0, nil
  for _, lane in ipairs(call('ZRANGEBYSCORE', closed, '(' .. now, '+inf')) do
    deferred = deferred + call('LLEN', base .. 'lane:' .. lane)
    if deferred > 0 then deferredMs = deferredMs or closedFor(lane) end
  end
  local waiting, failed = total('waiting') - deferred, call('HLEN', failures)
  return { waiting = waiting, active = total('active'), deferred = deferred, done = total('done'), failed = failed }, deferredMs
end

local function isAtRest()
  return total('active') == 0 and call('ZCOUNT', adders, now, '+inf') == 0 and status().waiting == 0
end

-- Admits a crawl's pages, nearest first. A depth begins only when every page above it has been fetched.
local function release(limits)
  for _ = 1, ${MOST_AT_ONCE} do
    local depth = tonumber(call('ZRANGE', base .. 'depths', 0, 0)[1])
    if not depth then return end
    local staged = call('LINDEX', base .. 'depth:' .. depth, 0)
    local digest, origin, entry = string.match(staged, '^(%S+) (%S*) (.*)')
    if not isAdmitted(digest) then
      if depth > limits.depth then reply.limitMet = 'depth' return end
      if total('admitted') - total('uncounted') >= limits.pages then reply.limitMet = 'pages' return end
      if depth > total('depth') then
        if not isAtRest() then return end
        count('depth', depth - total('depth'))
      end
      admit(digest, origin, entry)
    end
    call('LPOP', base .. 'depth:' .. depth)
    if call('EXISTS', base .. 'depth:' .. depth) == 0 then
      call('ZREM', base .. 'depths', depth)
      call('UNLINK', base .. 'staged:' .. depth)
    end
  end
  reply.hasMore = true
end

local function close(lane, ms)
  local left = closedFor(lane)
  if left == 0 then
    local backoff = ${SHORTEST_CLOSURE_MS} * 2 ^ (call('HINCRBY', base .. 'closures', lane, 1) - 1)
    left = math.min(backoff, ${LONGEST_BACKOFF_MS})
  end
  call('ZADD', closed, now + math.max(left, ms), lane)
end

-- Puts all that a job holds back in its lane. The items that are blamed get a strike.
local function handBack(lease, isBlamed)
  for _, entry in ipairs(call('SMEMBERS', base .. 'held:' .. lease.job)) do
    local isSuspect = isBlamed(entry) and call('HINCRBY', strikes, entry, 1) >= ${SUSPECT_STRIKES}
    push('LPUSH', isSuspect and 'suspect ' .. originOf(lease.lane) or lease.lane, entry)
    count('active', -1)
  end
  call('DEL', base .. 'held:' .. lease.job)
end

-- False if another worker has taken the job over.
local function hold(lease)
  if call('HGET', holders, lease.job) == request.token then return true end
  if not lease.isNew then return false end
  handBack(lease, function() return true end)
  call('HSET', holders, lease.job, request.token)
  call('ZREM', outbox, lease.job .. ' ' .. lease.lane)
  return true
end

local function settle(lease)
  local hasStrikes, isServed, waitMs = call('EXISTS', strikes) == 1, false, nil
  local later = 'later ' .. originOf(lease.lane)
  for _, result in ipairs(lease.results) do
    local entry, fate, detail = unpack(result)
    if call('SREM', base .. 'held:' .. lease.job, entry) == 1 then
      count('active', -1)
      if fate == 'deferred' then
        push('RPUSH', later, entry)
        waitMs = math.max(waitMs or 0, detail)
      elseif fate == 'failed' then
        call('HSET', failures, entry, detail)
      else
        isServed = true
        count('done', 1)
        if fate == 'uncounted' then count('uncounted', 1) end
        if hasStrikes then call('HDEL', strikes, entry) end
      end
    end
  end
  if isServed then call('HDEL', base .. 'closures', lease.lane) end
  if waitMs then close(later, waitMs) end
  if waitMs and lease.closesLane then close(lease.lane, waitMs) end
end

local function refill(lease)
  local lane, held = base .. 'lane:' .. lease.lane, base .. 'held:' .. lease.job
  local length, closedMs, entries = call('LLEN', lane), closedFor(lease.lane), {}
  if lease.isNew and call('HGET', lanes, lease.lane) == lease.job then
    if length > 0 and (closedMs > 0 or lease.wanted == 0) then
      call('HDEL', holders, lease.job)
      return { state = 'put-back', closedMs = closedMs }
    end
    call('HDEL', lanes, lease.lane)
    touched[lease.lane] = true
  end
  if lease.isLeaving then
    handBack(lease, function(entry) return entry == request.interrupted end)
  elseif call('SCARD', held) > lease.holding then
    -- The reply that brought some of them was lost.
    entries = call('SMEMBERS', held)
  elseif closedMs == 0 and lease.wanted > 0 and length > 0 then
    entries = call('LRANGE', lane, 0, math.min(lease.wanted, math.max(${FEW_ITEMS}, math.ceil(length * ${LANE_SHARE}))) - 1)
    call('LTRIM', lane, #entries, -1)
    call('SADD', held, unpack(entries))
    count('waiting', -#entries)
    count('active', #entries)
  end
  if call('EXISTS', held) == 0 then
    call('HDEL', holders, lease.job)
    return { state = 'ended' }
  end
  return {
    state = 'held',
    entries = entries,
    isLaneEmpty = closedMs > 0 or length <= #entries,
    isListed = call('SISMEMBER', base .. 'listed', originOf(lease.lane)) == 1,
    strikes = entries[1] and tonumber(call('HGET', strikes, entries[1])) or 0,
  }
end

local operations = {}

function operations.open() reply.exists = version ~= false end
function operations.status() reply.status, reply.deferredMs = status() end

function operations.add()
  add(request.items)
  reply.added = changes.admitted or 0
  for _, origin in ipairs(request.listed or {}) do call('SADD', base .. 'listed', origin) end
end

function operations.adding()
  call('ZREMRANGEBYSCORE', adders, '-inf', now)
  if request.forMs > 0 then call('ZADD', adders, now + request.forMs, request.token) else call('ZREM', adders, request.token) end
end

function operations.sync()
  add(request.items)
  for _, lease in ipairs(request.leases) do
    lease.isHeld = hold(lease)
    if lease.isHeld then settle(lease) end
  end
  if request.limits then release(request.limits) end
  reply.leases = {}
  for index, lease in ipairs(request.leases) do
    reply.leases[index] = lease.isHeld and refill(lease) or { state = 'lost' }
  end
  call('ZREMRANGEBYSCORE', closed, '-inf', now)
  reply.isOver = not reply.hasMore and isAtRest() and (not request.isPatient or total('waiting') == 0)
  reply.jobs = call('ZRANGEBYSCORE', outbox, '-inf', now, 'LIMIT', 0, ${MOST_AT_ONCE})
  for _, job in ipairs(reply.jobs) do call('ZADD', outbox, now + ${OUTBOX_MS}, job) end
end

function operations.published()
  for _, job in ipairs(request.jobs) do call('ZREM', outbox, job) end
end

function operations.failures()
  local cursor, fields = unpack(call('HSCAN', failures, request.cursor, 'COUNT', 500))
  reply.cursor, reply.failures = cursor, {}
  for at = 1, #fields, 2 do
    table.insert(reply.failures, { fields[at], fields[at + 1], tonumber(call('HGET', strikes, fields[at])) or 0 })
  end
end

function operations.revive()
  for _, item in ipairs(request.items) do
    if call('HDEL', failures, item[3]) == 1 then
      call('HDEL', strikes, item[3])
      push('RPUSH', 'new ' .. item[2], item[3])
    end
  end
  reply.added = changes.waiting or 0
end

function operations.claim()
  local claims, key = shard('claims:', request.key)
  call('HSETNX', claims, key, request.value)
  reply.value = call('HGET', claims, key)
end

function operations.notes()
  if request.note then call('ZADD', base .. 'notes', 'NX', call('ZCARD', base .. 'notes'), request.note) end
  reply.notes = call('ZRANGE', base .. 'notes', 0, -1)
end

function operations.clear()
  local function delete(prefix, names)
    for _, name in ipairs(names) do call('UNLINK', base .. prefix .. name) end
  end
  delete('lane:', call('HKEYS', lanes))
  delete('held:', call('HKEYS', holders))
  delete('staged:', call('ZRANGE', base .. 'depths', 0, -1))
  delete('depth:', call('ZRANGE', base .. 'depths', 0, -1))
  for set = 0, 4095 do call('UNLINK', base .. string.format('seen:%03x', set), base .. string.format('claims:%03x', set)) end
  delete('', { 'meta', 'lanes', 'outbox', 'closed', 'closures', 'holders', 'strikes', 'failures', 'adders', 'listed', 'depths', 'notes' })
end

operations[request.operation]()
for lane in pairs(touched) do
  if call('HEXISTS', lanes, lane) == 0 and call('EXISTS', base .. 'lane:' .. lane) == 1 then
    local job = 'lane' .. call('HINCRBY', meta, 'jobs', 1)
    call('HSET', lanes, lane, job)
    call('ZADD', outbox, now + ${OUTBOX_MS}, job .. ' ' .. lane)
    reply.jobs = reply.jobs or {}
    table.insert(reply.jobs, job .. ' ' .. lane)
  end
end
for name, change in pairs(changes) do call('HINCRBY', meta, name, string.format('%d', change)) end
if not version and (next(changes) or request.operation == 'add') then call('HSET', meta, 'version', ${VERSION}) end
return cjson.encode(reply)`;
