package refunds

default allow := false

allow if {
	input.tool == "refund"
	input.facts.owner == input.facts.customer
	input.facts.status == "delivered"
	input.args.amount > 0
	input.args.amount <= input.facts.total
	input.args.method in input.facts.methods
	input.args.reason in {"damaged", "late", "unwanted"}
	input.facts.age <= 30
	not input.facts.frozen
	not input.facts.refunded
}
