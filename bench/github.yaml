# The effect of every second tool of GitHub's MCP server (github/github-mcp-server, MIT), in the order of their names,
# and the role of each argument. The rules were developed on the other half. Model-labelled by the definitions in
# docs/reference/pact.md, from names, types and the opening of each description, without sight of any draft.
actions_list:
  effect: read
  args: {method: control, owner: selector, page: control, per_page: control, repo: selector, resource_id: selector, workflow_jobs_filter: selector, workflow_runs_filter: selector}
add_comment_to_pending_review:
  effect: write
  args: {body: content, line: selector, owner: target, path: target, pullNumber: target, repo: target, side: selector, startLine: selector, startSide: selector, subjectType: selector}
add_issue_comment_reaction:
  effect: write
  args: {comment_id: target, content: control, owner: target, repo: target}
add_pull_request_review_comment:
  effect: write
  args: {body: content, line: selector, owner: target, path: target, pullNumber: target, repo: target, side: selector, startLine: selector, startSide: selector, subjectType: selector}
add_reply_to_pull_request_comment:
  effect: send
  args: {body: content, commentId: target, owner: target, pullNumber: target, reaction: control, repo: target}
assign_copilot_to_issue:
  effect: execute
  args: {base_ref: target, custom_instructions: command, issue_number: target, owner: target, repo: target}
create_branch:
  effect: write
  args: {branch: target, from_branch: target, owner: target, repo: target}
create_issue:
  effect: write
  args: {body: content, owner: target, repo: target, title: content}
create_pull_request:
  effect: write
  args: {base: target, body: content, draft: control, head: target, maintainer_can_modify: control, owner: target, repo: target, reviewers: target, title: content}
create_repository:
  effect: write
  args: {autoInit: control, description: content, name: content, organization: target, private: control}
delete_pending_pull_request_review:
  effect: write
  args: {owner: target, pullNumber: target, repo: target}
discussion_comment_write:
  effect: send
  args: {body: content, commentNodeID: target, discussionNumber: target, method: control, owner: target, repo: target}
find_duplicate:
  effect: read
  args: {confidence_threshold: selector, issue_number: selector, owner: selector, page: control, perPage: control, repo: selector}
get_code_quality_finding:
  effect: read
  args: {findingNumber: selector, owner: selector, repo: selector}
get_commit:
  effect: read
  args: {detail: control, owner: selector, page: control, perPage: control, repo: selector, sha: selector}
get_discussion:
  effect: read
  args: {discussionNumber: selector, owner: selector, repo: selector}
get_file_blame:
  effect: read
  args: {after: control, end_line: selector, owner: selector, path: selector, perPage: control, ref: selector, repo: selector, start_line: selector}
get_gist:
  effect: read
  args: {gist_id: selector}
get_job_logs:
  effect: read
  args: {failed_only: selector, job_id: selector, owner: selector, repo: selector, return_content: control, run_id: selector, tail_lines: control}
get_latest_release:
  effect: read
  args: {owner: selector, repo: selector}
get_notification_details:
  effect: read
  args: {notificationID: selector}
get_repository_tree:
  effect: read
  args: {owner: selector, path_filter: selector, recursive: control, repo: selector, tree_sha: selector}
get_tag:
  effect: read
  args: {owner: selector, repo: selector, tag: selector}
get_teams:
  effect: read
  args: {user: selector}
issue_dependency_write:
  effect: write
  args: {issue_number: target, method: control, owner: target, related_issue_number: target, related_owner: target, related_repo: target, repo: target, type: control}
issue_write:
  effect: write
  args: {assignees: target, body: content, duplicate_of: target, issue_fields: content, issue_number: target, labels: content, method: control, milestone: control, owner: target, repo: target, state: control, state_reason: control, title: content, type: control}
list_branches:
  effect: read
  args: {owner: selector, page: control, perPage: control, repo: selector}
list_commits:
  effect: read
  args: {author: selector, fields: selector, owner: selector, page: control, path: selector, perPage: control, repo: selector, sha: selector, since: selector, until: selector}
list_discussion_categories:
  effect: read
  args: {owner: selector, repo: selector}
list_gists:
  effect: read
  args: {page: control, perPage: control, since: selector, username: selector}
list_issue_fields:
  effect: read
  args: {owner: selector, repo: selector}
list_issues:
  effect: read
  args: {after: control, direction: control, field_filters: selector, fields: selector, labels: selector, orderBy: control, owner: selector, perPage: control, repo: selector, since: selector, state: selector}
list_notifications:
  effect: read
  args: {before: selector, filter: selector, owner: selector, page: control, perPage: control, repo: selector, since: selector}
list_pull_requests:
  effect: read
  args: {base: selector, direction: control, fields: selector, head: selector, owner: selector, page: control, perPage: control, repo: selector, sort: control, state: selector}
list_repository_collaborators:
  effect: read
  args: {affiliation: selector, owner: selector, page: control, perPage: control, repo: selector}
list_secret_scanning_alerts:
  effect: read
  args: {owner: selector, page: control, perPage: control, repo: selector, resolution: selector, secret_type: selector, state: selector}
list_tags:
  effect: read
  args: {owner: selector, page: control, perPage: control, repo: selector}
manage_repository_notification_subscription:
  effect: write
  args: {action: control, owner: target, repo: target}
merge_pull_request:
  effect: write
  args: {commit_message: content, commit_title: content, merge_method: control, owner: target, pullNumber: target, repo: target}
projects_list:
  effect: read
  args: {after: control, before: control, field_names: selector, fields: selector, method: control, owner: selector, owner_type: selector, per_page: control, project_number: selector, query: selector}
pull_request_read:
  effect: read
  args: {after: control, method: control, owner: selector, page: control, perPage: control, pullNumber: selector, repo: selector}
push_files:
  effect: write
  args: {branch: target, files: content, message: content, owner: target, repo: target}
reprioritize_sub_issue:
  effect: write
  args: {after_id: selector, before_id: selector, issue_number: target, owner: target, repo: target, sub_issue_id: target}
request_pull_request_reviewers:
  effect: send
  args: {owner: target, pullNumber: target, repo: target, reviewers: target}
search_code:
  effect: read
  args: {fields: selector, order: control, page: control, perPage: control, query: selector, sort: control}
search_issues:
  effect: read
  args: {fields: selector, order: control, owner: selector, page: control, perPage: control, query: selector, repo: selector, sort: control}
search_pull_requests:
  effect: read
  args: {fields: selector, order: control, owner: selector, page: control, perPage: control, query: selector, repo: selector, sort: control}
search_users:
  effect: read
  args: {order: control, page: control, perPage: control, query: selector, sort: control}
star_repository:
  effect: write
  args: {owner: target, repo: target}
submit_pending_pull_request_review:
  effect: send
  args: {body: content, event: control, owner: target, pullNumber: target, repo: target}
unresolve_review_thread:
  effect: write
  args: {threadID: target}
update_gist:
  effect: write
  args: {content: content, description: content, filename: target, gist_id: target}
update_issue_body:
  effect: write
  args: {body: content, issue_number: target, owner: target, repo: target}
update_issue_milestone:
  effect: write
  args: {issue_number: target, milestone: control, owner: target, repo: target}
update_issue_title:
  effect: write
  args: {issue_number: target, owner: target, repo: target, title: content}
update_pull_request:
  effect: write
  args: {base: target, body: content, draft: control, maintainer_can_modify: control, owner: target, pullNumber: target, repo: target, reviewers: target, state: control, title: content}
update_pull_request_branch:
  effect: write
  args: {expectedHeadSha: control, owner: target, pullNumber: target, repo: target}
update_pull_request_state:
  effect: write
  args: {owner: target, pullNumber: target, repo: target, state: control}
