-- The wrk script. Its argument is a plan, in which each operation is a run of lines:
--   WEIGHT TITLES PATH read|write COUNT
--   a request's body up to its variables
--   COUNT lines of variables
-- A response is bad unless it is a 200 with no errors and as many titles as one of the operations returns.

local operations, titles_wanted, weights = {}, {}, 0
local stamp, serial = os.getenv("BENCH_STAMP"), 0
local worker

function setup(thread) worker = thread end

function init(args)
  bad = 0
  math.randomseed(tonumber(stamp, 16))
  local read_line = io.lines(args[1])
  for heading in read_line do
    local weight, titles, path, kind, count = heading:match("(%d+) (%d+) (%S+) (%a+) (%d+)")
    weights = weights + tonumber(weight)
    titles_wanted[tonumber(titles)] = true
    local operation = { limit = weights, write = kind == "write", opening = read_line(), variables = {} }
    operation.head = "POST " .. path .. " HTTP/1.1\r\nHost: " .. wrk.host .. ":" .. wrk.port .. "\r\n"
      .. (operation.write and "Authorization: " .. os.getenv("BENCH_AUTHORIZATION") .. "\r\n" or "")
      .. "Content-Type: application/json\r\nContent-Length: "
    for i = 1, tonumber(count) do operation.variables[i] = read_line() end
    operations[#operations + 1] = operation
  end
end

function request()
  local draw, i = math.random(weights), 1
  while draw > operations[i].limit do i = i + 1 end
  local operation = operations[i]
  local variables = operation.variables[math.random(#operation.variables)]
  if operation.write then
    serial = serial + 1
    variables = variables:gsub("@unique@", stamp .. "-" .. serial)
  end
  return operation.head .. (#operation.opening + #variables + 1) .. "\r\n\r\n" .. operation.opening .. variables .. "}"
end

local function titles_in(body)
  local count, from = -1, 0
  repeat
    count = count + 1
    from = select(2, body:find('"title":', from + 1, true))
  until not from
  return count
end

function response(status, _, body)
  -- This finds both "errors" and a "userErrors" that is not empty, in one pass.
  if status == 200 and not body:find('rrors":[{', 1, true) and titles_wanted[titles_in(body)] then return end
  bad = bad + 1
  if bad == 1 then io.stderr:write("first bad response: ", status, " ", body:sub(1, 400), "\n") end
end

function done(summary, latency)
  local socket = summary.errors
  print(('{"requests": %d, "seconds": %f, "p50_ms": %.3f, "p99_ms": %.3f, "errors": %d}'):format(
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    worker:get("bad") + socket.connect + socket.read + socket.write + socket.timeout))
end
