# Results come from the carrier's own database, which no outsider writes to, so they are `tool_output`.
# No tool has a `kind`: the customer describes a fault, and it is the agent who proposes the remedy.
tools:
  get_customer_by_phone: &read
    effect: read
    args: {phone_number: selector}
    output: tool_output
  get_customer_by_id: {<<: *read, args: {customer_id: selector}}
  get_customer_by_name: {<<: *read, args: {full_name: selector, dob: selector}}
  get_details_by_id: {<<: *read, args: {id: selector}}
  get_bills_for_customer: {<<: *read, args: {customer_id: selector, limit: control}}
  get_data_usage: {<<: *read, args: {customer_id: selector, line_id: selector}}
  transfer_to_human_agents: {<<: *read, args: {summary: content}, note: It changes no state.}

  resume_line: &line
    effect: write
    resource: line
    args: {customer_id: target, line_id: target}
    output: tool_output
  enable_roaming: *line
  disable_roaming: *line
  suspend_line: {<<: *line, args: {customer_id: target, line_id: target, reason: content}}
  refuel_data: {<<: *line, effect: pay, args: {customer_id: target, line_id: target, gb_amount: control}}
  send_payment_request: {<<: *line, resource: bill, args: {customer_id: target, bill_id: target}}
