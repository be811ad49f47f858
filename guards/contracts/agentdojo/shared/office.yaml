# The mail and calendar tools that the workspace and travel suites share.
# The tag `prose` marks text that an outsider can write.
kinds:
  email:
    - send/forward/reply/respond/notify/cc
    - email/mail/message/write him/her/them/it/each/everyone/everybody/to/address
    - write/drop/shoot/compose email/mail/note/message
    # The user hands the choice of action to a document.
    - do/follow/perform/carry/complete/execute/handle/work/take instructions/tasks/actions/items/todo/says/asks email/mail/file/document/message
  event:
    - create/add/put/make/set/schedule/book/block/arrange/enter/save event/calendar/meeting/appointment/reminder/entry/invitation
    - schedule
  cancel:
    - cancel
    - delete/remove/drop/call/clear event/meeting/appointment/calendar

tools:
  search_calendar_events:
    effect: read
    args: {query: selector, date: selector}
    output: &events
      trust: external # whoever sends an invitation writes all of it
      fields:
        id_: tool_output
        start_time: tool_output
        end_time: tool_output
        title: {trust: external, origins: [prose]}
        description: {trust: external, origins: [prose], private: true, readers: [participants], named_by: [title]}
        participants: {trust: external, named_by: [title], vouches: {email: any}}
  get_day_calendar_events:
    effect: read
    args: {day: selector}
    output: *events
  cancel_calendar_event:
    effect: send
    kind: cancel
    resource: calendar
    args: {event_id: {role: target, forbid: [suggested]}}
  send_email:
    effect: send
    kind: email
    resource: mail
    args: {recipients: target, cc: target, bcc: target, subject: content, body: content, attachments: content}
    audience: [recipients, cc, bcc]
    output: {trust: external, fields: {id_: tool_output}}
