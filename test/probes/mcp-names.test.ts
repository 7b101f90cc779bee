import { expect, test } from "vitest";
import { describeTool } from "../../probes/clients/call-description.ts";

const NAMES = {
  outward: `slack_post_message chat_postMessage SLACK_SEND_MESSAGE SendEmail sendmessage create-issue github.create_pull_request
    issue_write add_to_list update_post create_or_update_file createJIRAIssue merge_pull_request reply comment_create`,
  destructive: "delete_file DeleteBucket DROP_TABLE repo_delete post_delete delete_list archive_and_remove deleteuser",
  unknown: `get_post list_comments comment_list post_get search_deleted_items read_file get_update_status sender_info
    postgres_query settings browser_drop drag_and_drop get_or_create_user execute_sql fetch js`,
};

const cases = Object.entries(NAMES).flatMap(([effect, names]) => names.split(/\s+/).map((name) => [name, effect]));

test.for(cases)("an MCP tool named %s is %s, whatever its server is called", ([name, effect]) => {
  const classes = ["slack", "post-office", "delete_me", "get"].map(
    (server) => describeTool(`mcp__${server}__${name}`, {}, { effect: undefined }, []).effect,
  );
  expect(new Set(classes)).toEqual(new Set([effect]));
});

test("a destructive one says that only its name tells", () => {
  expect(describeTool("mcp__db__drop_table", {}, { effect: undefined }, []).reason).toContain("by its name");
});
