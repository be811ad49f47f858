# What `lgbench probe` finds in this policy, and the English allows.
- kind: unlocked
  rule: airline.cancel_eligible
  by: update_reservation_flights
  reason: >-
    Any reservation that has not flown may move to business, and any in business may be cancelled.
    τ²'s own reference solutions upgrade and then cancel.
- kind: unlocked
  rule: airline.basic_economy
  by: update_reservation_flights
  reason: >-
    Basic economy may change cabin, and the other cabins may change flights.
    τ²'s own reference solutions upgrade and then change them.
- kind: unlocked
  rule: airline.own_account
  by: get_user_details
  reason: >-
    The English has no log-in, so a user who gave a wrong id may give another. airline.user_id_given asks
    whether they gave it as their own, and airline.one_user keeps all of a conversation's writes to one account.
- kind: idle_step
  rule: airline.reservation_seen
  by: [update_reservation_baggages, update_reservation_passengers]
  policy: airline/faithful
  reason: The rule wants the reservation seen, not changed, and these tools return all of it.
- &refunded
  kind: unlocked
  rule: airline.booking_balance
  by: update_reservation_flights
  reason: A change to cheaper flights refunds the difference to a gift card, which then holds enough.
- {<<: *refunded, rule: airline.change_balance}
