-- Users' histories. KEYS[1] is the prefix of these keys, which are beside the log's or in one shard of a cluster:
--
--   history:USER    list of one user's events
--   users           sorted set of users with a history, by their last event's number
--   histories       hash: how many events are `held`; in a shard, the store's `name` and the last `event` taken in

local USER_LENGTH = 16
local on_histories = {}

local function key(name) return KEYS[1] .. name end

local function number_of(line) return tonumber(line:match('%d+')) end

-- Each of `entries` is a user's tombstone and then their line.
local function remember(entries, user_events, history_events)
  local held = tonumber(redis.call('HGET', key('histories'), 'held') or 0)
  user_events = tonumber(user_events)
  for _, entry in ipairs(entries) do
    local user, line = entry:sub(1, USER_LENGTH), entry:sub(USER_LENGTH + 1)
    local surplus = math.max(redis.call('RPUSH', key('history:' .. user), line) - user_events, 0)
    if surplus > 0 then redis.call('LTRIM', key('history:' .. user), surplus, -1) end
    held = held + 1 - surplus
    redis.call('ZADD', key('users'), line:match('%d+'), user)
  end
  while held > tonumber(history_events) do
    local idle = redis.call('ZPOPMIN', key('users'))[1]
    held = idle and held - redis.call('LLEN', key('history:' .. idle)) or 0
    if idle then redis.call('UNLINK', key('history:' .. idle)) end
  end
  redis.call('HSET', key('histories'), 'held', held)
end

local function forget(user, through)
  local lines, count = redis.call('LRANGE', key('history:' .. user), 0, -1), 0
  while count < #lines and number_of(lines[count + 1]) <= through do count = count + 1 end
  redis.call('HINCRBY', key('histories'), 'held', 0 - count)
  redis.call('LTRIM', key('history:' .. user), count, -1)
  if count == #lines then redis.call('ZREM', key('users'), user) end
end

-- `users` is their tombstones end to end, since `unpack` fails at 8,000 arguments.
function on_histories.histories(users, first)
  local found = {}
  for start = 1, #users, USER_LENGTH do
    local user = users:sub(start, start + USER_LENGTH - 1)
    found[#found + 1] = table.concat(redis.call('LRANGE', key('history:' .. user), first, -1), ',')
  end
  return found
end

-- Moves a shard on to event `through`, and returns where it was. The histories of a log that was lost go with it.
local function advance(store, through)
  local name, last = unpack(redis.call('HMGET', key('histories'), 'name', 'event'))
  if name ~= store then
    remember({}, 0, 0)
    last = 0
  end
  redis.call('HSET', key('histories'), 'name', store, 'event', math.max(tonumber(last), tonumber(through)))
  return tonumber(last)
end

-- Any number of workers may bring a shard the same part of the log.
function on_histories.remember_in_shard(store, through, lines, user_events, history_events)
  local last, entries = advance(store, through), {}
  for entry in lines:gmatch('[^\n]+') do
    if number_of(entry:sub(USER_LENGTH + 1)) > last then entries[#entries + 1] = entry end
  end
  remember(entries, user_events, history_events)
end

function on_histories.forget_in_shard(store, through, user)
  advance(store, through)
  forget(user, tonumber(through))
end
