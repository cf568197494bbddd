-- ARGV holds the name of a step, and then the name and the value of each argument. A name such as
-- "scratch.plan" goes into a table of its own, as `given.scratch.plan`.

local given = {}
for i = 2, #ARGV, 2 do
  local group, member = string.match(ARGV[i], '^([^.]+)%.(.*)$')
  if group then
    given[group] = given[group] or {}
    given[group][member] = ARGV[i + 1]
  else
    given[ARGV[i]] = ARGV[i + 1]
  end
end
local reply = steps[ARGV[1]](given)
return {reply or false, outbox.messages, outbox.warnings, outbox.ended}
