-- The log of events and changes, which follows histories.lua in one script. KEYS[1] is the prefix of these keys:
--
--   meta            hash: format, name, the last `event` and `change` numbers, events `trimmed` from the log,
--                   and events `spread` to the shards of a cluster
--   log             list of events: the user's tombstone, 1 if it joins their history, and its line. Empty if erased
--   ids, old-ids    two generations of event ids
--   changes         sorted set of "table:key", by the number of its last change
--   rows            hash from "table:key" to its table, key, fields and `deleted`
--   links:USER      set of the changes that are this user's links
--   erasing         hash from a tombstone to the last event's number when it was set, until the log is scrubbed
--
-- Redis undoes nothing when a script fails, so an operation that may refuse does so before its first write.

local on_log = {}

local function counter(name) return tonumber(redis.call('HGET', key('meta'), name) or 0) end
local function store_name() return redis.call('HGET', key('meta'), 'name') end

local function history_entry(user, line)
  return user .. line:sub(1, line:find('\n', 1, true) - 1) .. ',null,null,null]'
end

-- Returns how many events were new, and the last one's number. Without their bounds, histories are left to `unspread`.
function on_log.add_events(packed, log_events, user_events, history_events)
  if redis.call('LLEN', key('log')) >= math.max(2 * log_events, 100000) then
    return redis.error_reply('its log is full, because events are not being moved to the state folder')
  end
  local first, entries = counter('event'), {}
  local number = first
  for _, event in ipairs(cjson.decode(packed)) do
    local user, id, in_history, rest = unpack(event)
    if id == '' or (redis.call('SISMEMBER', key('old-ids'), id) == 0 and redis.call('SADD', key('ids'), id) == 1) then
      number = number + 1
      local line = string.format('[%d,', number) .. rest
      redis.call('RPUSH', key('log'), user .. (in_history and '1' or '0') .. line)
      if in_history and user_events then entries[#entries + 1] = history_entry(user, line) end
    end
  end
  if #entries > 0 then remember(entries, user_events, history_events) end
  if redis.call('SCARD', key('ids')) >= tonumber(log_events) then
    redis.call('UNLINK', key('old-ids'))
    redis.call('RENAME', key('ids'), key('old-ids'))
  end
  redis.call('HSET', key('meta'), 'event', number)
  return {number - first, number}
end

function on_log.put(packed)
  for _, change in ipairs(cjson.decode(packed)) do
    local name = change[1] .. ':' .. change[2]
    local earlier = redis.call('HGET', key('rows'), name)
    if earlier then
      local fields = cjson.decode(cjson.decode(earlier)[3])
      for field, value in pairs(cjson.decode(change[3])) do fields[field] = value end
      change[3] = cjson.encode(fields)
    end
    if change[1] == 'links' then
      for user in change[2]:gmatch('%x+') do redis.call('SADD', key('links:' .. user), name) end
    end
    redis.call('HSET', key('rows'), name, cjson.encode(change))
    redis.call('ZADD', key('changes'), redis.call('HINCRBY', key('meta'), 'change', 1), name)
  end
end

local function drop_change(name)
  redis.call('HDEL', key('rows'), name)
  redis.call('ZREM', key('changes'), name)
end

function on_log.erase(user, packed_tombstone)
  redis.call('HSET', key('erasing'), user, counter('event'))
  forget(user, counter('event'))
  drop_change('users:' .. user)
  for _, link in ipairs(redis.call('SMEMBERS', key('links:' .. user))) do
    drop_change(link)
    for either in link:gmatch('%x+') do redis.call('SREM', key('links:' .. either), link) end
  end
  on_log.put(packed_tombstone)
  return {store_name(), counter('event')}
end

-- Calls visit(number, entry, erased) for the events of the log with start < number <= stop.
local function each_event(start, stop, visit)
  local trimmed = counter('trimmed')
  start, stop = math.max(tonumber(start), trimmed), tonumber(stop)
  if stop <= start then return end
  local erasing = redis.call('EXISTS', key('erasing')) == 1
  for place, entry in ipairs(redis.call('LRANGE', key('log'), start - trimmed, stop - trimmed - 1)) do
    if entry ~= '' then
      local erased_at = erasing and redis.call('HGET', key('erasing'), entry:sub(1, USER_LENGTH))
      visit(start + place, entry, erased_at and start + place <= tonumber(erased_at))
    end
  end
end

function on_log.events(start, stop)
  local lines = {}
  each_event(start, stop, function(_, entry, erased)
    if not erased then lines[#lines + 1] = entry:sub(USER_LENGTH + 2) end
  end)
  return table.concat(lines, ',')
end

-- Returns the next changes as a JSON array, until there are so many or so many bytes, and the last one's number.
local function changes_after(start, count, bytes)
  local named = redis.call('ZRANGEBYSCORE', key('changes'), '(' .. start, '+inf', 'WITHSCORES', 'LIMIT', 0, count)
  local rows, room, last = {}, tonumber(bytes), nil
  for place = 1, #named, 2 do
    last = named[place + 1]
    rows[#rows + 1] = '[' .. last .. ',' .. redis.call('HGET', key('rows'), named[place]):sub(2)
    room = room - #rows[#rows]
    if room <= 0 then break end
  end
  return '[' .. table.concat(rows, ',') .. ']', last and tonumber(last)
end

function on_log.changes(start, count, bytes) return (changes_after(start, count, bytes)) end

-- Returns the new position, whether there is more, the changes and the events.
function on_log.read(store, change, event, change_count, change_bytes, event_count, log_events)
  local name, head = store_name(), counter('event')
  if name ~= store then change, event = 0, 0 end
  local changes, last = changes_after(change, change_count, change_bytes)
  if last and last < counter('change') then return {name, last, tonumber(event), 1, changes, ''} end
  local start = math.max(tonumber(event), head - log_events)
  local stop = math.min(start + event_count, head)
  return {name, counter('change'), stop, stop < head and 1 or 0, changes, on_log.events(start, stop)}
end

-- Notes that the shards have the events up to `done`, and returns the next that they lack, up to `wanted`.
function on_log.unspread(store, done, wanted, count)
  if store == store_name() and tonumber(done) > counter('spread') then redis.call('HSET', key('meta'), 'spread', done) end
  local start, entries = counter('spread'), {}
  local stop = math.min(start + count, counter('event'))
  if start >= math.min(tonumber(wanted), stop) then return {} end
  each_event(start, stop, function(_, entry, erased)
    if not erased and entry:sub(USER_LENGTH + 1, USER_LENGTH + 1) == '1' then
      entries[#entries + 1] = history_entry(entry:sub(1, USER_LENGTH), entry:sub(USER_LENGTH + 2))
    end
  end)
  return {store_name(), stop, entries}
end

function on_log.scrub(start, stop)
  local trimmed = counter('trimmed')
  each_event(start, stop, function(number, _, erased)
    if erased then redis.call('LSET', key('log'), number - trimmed - 1, '') end
  end)
end

-- A user who was erased again meanwhile waits for the next scrub.
function on_log.scrubbed(user, erased_at)
  if redis.call('HGET', key('erasing'), user) == erased_at then redis.call('HDEL', key('erasing'), user) end
end

function on_log.trim(store, stop)
  local count = stop - counter('trimmed')
  if store == store_name() and count > 0 then
    redis.call('LTRIM', key('log'), count, -1)
    redis.call('HSET', key('meta'), 'trimmed', stop)
  end
end

function on_log.head() return {store_name(), counter('change'), counter('event')} end

-- The state of the log, and its events with start < number <= stop as they are in that state.
function on_log.snapshot(start, stop)
  local erasing = redis.call('HGETALL', key('erasing'))
  return {store_name(), counter('trimmed'), counter('event'), erasing, on_log.events(start, stop)}
end

-- ARGV is the operation, the caller's format, a name for the store if it is new, and the operation's arguments.
if on_histories[ARGV[1]] then return on_histories[ARGV[1]](unpack(ARGV, 4)) end
if not store_name() then redis.call('HSET', key('meta'), 'name', ARGV[3], 'format', ARGV[2]) end
if counter('format') > tonumber(ARGV[2]) then return redis.error_reply('NEWER ' .. counter('format')) end
return on_log[ARGV[1]](unpack(ARGV, 4))
