-- For wrk: POST the lines of a file in turn. An @ in a line becomes a number that no other request has.
local lines, count, started = {}, 0, nil

function init(args)
  for line in io.lines(args[1]) do lines[#lines + 1] = line end
  wrk.method, started = "POST", args[2]
end

function request()
  count = count + 1
  return wrk.format(nil, nil, nil, (lines[count % #lines + 1]:gsub("@", started .. "." .. count)))
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("\n%f %d %d %d %d\n", summary.duration / 1e6, summary.requests,
    errors.status + errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50), latency:percentile(99)))
end
