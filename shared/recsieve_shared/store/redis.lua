-- Each operation of the Redis store, run whole or not at all. KEYS[1] is the prefix of these keys:
--
--   meta            hash: format, name, the last `event` and `change` numbers, events `trimmed` from the log,
--                   and events `held` in histories
--   log             list of events, each after its user's tombstone; an erased one is empty
--   history:USER    list of one user's events
--   users           sorted set of users with a history, by their last event's number
--   ids, old-ids    two generations of event ids
--   changes         sorted set of "table:key", by the number of its last change
--   rows            hash from "table:key" to its table, key, fields and `deleted`
--   links:USER      set of the changes that are this user's links
--   erasing         hash from a tombstone to the last event's number when it was set, until the log is scrubbed

local function key(name) return KEYS[1] .. name end
local function counter(name) return tonumber(redis.call('HGET', key('meta'), name) or 0) end

local USER_LENGTH = 16
local operations = {}

function operations.add_events(packed, user_events, log_events, history_events)
  user_events, log_events = tonumber(user_events), tonumber(log_events)
  if redis.call('LLEN', key('log')) >= math.max(2 * log_events, 100000) then
    return redis.error_reply('its log is full, because events are not being moved to the state folder')
  end
  local first, held = counter('event'), counter('held')
  local number = first
  for _, event in ipairs(cjson.decode(packed)) do
    local user, id, in_history, rest = unpack(event)
    if id == '' or (redis.call('SISMEMBER', key('old-ids'), id) == 0 and redis.call('SADD', key('ids'), id) == 1) then
      number = number + 1
      local line = string.format('[%d,', number) .. rest
      redis.call('RPUSH', key('log'), user .. line)
      if in_history then
        if redis.call('RPUSH', key('history:' .. user), line) > user_events then
          redis.call('LPOP', key('history:' .. user))
        else
          held = held + 1
        end
        redis.call('ZADD', key('users'), number, user)
      end
    end
  end
  while held > tonumber(history_events) do
    local idle = redis.call('ZPOPMIN', key('users'))[1]
    held = idle and held - redis.call('LLEN', key('history:' .. idle)) or 0
    if idle then redis.call('UNLINK', key('history:' .. idle)) end
  end
  if redis.call('SCARD', key('ids')) >= log_events then
    redis.call('UNLINK', key('old-ids'))
    redis.call('RENAME', key('ids'), key('old-ids'))
  end
  redis.call('HSET', key('meta'), 'event', number, 'held', held)
  return number - first
end

function operations.histories(...)
  local found = {}
  for place, user in ipairs({...}) do
    found[place] = table.concat(redis.call('LRANGE', key('history:' .. user), 0, -1), ',')
  end
  return found
end

function operations.put(packed)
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

function operations.erase(user, packed_tombstone)
  redis.call('HSET', key('meta'), 'held', counter('held') - redis.call('LLEN', key('history:' .. user)))
  redis.call('UNLINK', key('history:' .. user))
  redis.call('ZREM', key('users'), user)
  drop_change('users:' .. user)
  for _, link in ipairs(redis.call('SMEMBERS', key('links:' .. user))) do drop_change(link) end
  redis.call('UNLINK', key('links:' .. user))
  redis.call('HSET', key('erasing'), user, counter('event'))
  operations.put(packed_tombstone)
end

-- Calls visit(number, line, erased) for the events of the log with start < number <= stop.
local function each_event(start, stop, visit)
  local trimmed = counter('trimmed')
  start = math.max(start, trimmed)
  if stop <= start then return end
  local erasing = redis.call('EXISTS', key('erasing')) == 1
  for place, entry in ipairs(redis.call('LRANGE', key('log'), start - trimmed, stop - trimmed - 1)) do
    if entry ~= '' then
      local erased_at = erasing and redis.call('HGET', key('erasing'), entry:sub(1, USER_LENGTH))
      visit(start + place, entry:sub(USER_LENGTH + 1), erased_at and start + place <= tonumber(erased_at))
    end
  end
end

function operations.events(start, stop)
  local lines = {}
  each_event(tonumber(start), tonumber(stop), function(_, line, erased)
    if not erased then lines[#lines + 1] = line end
  end)
  return table.concat(lines, ',')
end

-- Returns the format, the new position, whether there is more, the changes and the events.
function operations.read(store, change, event, change_count, event_count, log_events, new_name, format)
  if redis.call('HEXISTS', key('meta'), 'name') == 0 then
    redis.call('HSET', key('meta'), 'name', new_name, 'format', format)
  end
  if counter('format') > tonumber(format) then return {counter('format')} end
  local name, head = redis.call('HGET', key('meta'), 'name'), counter('event')
  if name ~= store then change, event = 0, 0 end

  local changes = {}
  local named = redis.call('ZRANGEBYSCORE', key('changes'), '(' .. change, '+inf', 'WITHSCORES', 'LIMIT', 0, change_count)
  for place = 1, #named, 2 do changes[#changes + 1] = redis.call('HGET', key('rows'), named[place]) end
  if #changes == tonumber(change_count) then
    return {counter('format'), name, tonumber(named[#named]), tonumber(event), 1, changes, ''}
  end
  local start = math.max(tonumber(event), head - log_events)
  local stop = math.min(start + event_count, head)
  return {counter('format'), name, counter('change'), stop, stop < head and 1 or 0, changes, operations.events(start, stop)}
end

function operations.scrub(start, stop)
  local trimmed = counter('trimmed')
  each_event(tonumber(start), tonumber(stop), function(number, _, erased)
    if erased then redis.call('LSET', key('log'), number - trimmed - 1, '') end
  end)
end

-- A user who was erased again meanwhile waits for the next scrub.
function operations.scrubbed(user, erased_at)
  if redis.call('HGET', key('erasing'), user) == erased_at then redis.call('HDEL', key('erasing'), user) end
end

function operations.trim(stop)
  local count = stop - counter('trimmed')
  if count > 0 then
    redis.call('LTRIM', key('log'), count, -1)
    redis.call('HSET', key('meta'), 'trimmed', stop)
  end
end

function operations.upkeep()
  local name = redis.call('HGET', key('meta'), 'name') or ''
  return {name, counter('trimmed'), counter('event'), redis.call('HGETALL', key('erasing'))}
end

return operations[ARGV[1]](unpack(ARGV, 2))
