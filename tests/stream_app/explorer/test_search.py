"""The search over posts, "about", the filters and "last"."""

from playwright.sync_api import expect

from tests.stream_app.explorer.driving import (
    enter,
    expect_failed_requests,
    ids,
    saved,
    settle,
    shown,
    view_of,
    visit,
)
from tests.stream_app.explorer.serving import MARKED, ids_in


def test_a_search_redraws_the_charts_and_marks_its_words(page, address, source):
    visit(page, address)
    enter(page, "#match", "MARCHBANKS boat*")
    summary = source.summarize(match="MARCHBANKS boat*")
    assert (view_of(page), shown(page)) == ({"match": "MARCHBANKS boat*"}, ids(summary))
    expect(page.locator("#count")).to_contain_text(f"{summary.posts_in_frame:,} posts that match")
    expect(page.locator("#timeline-title")).to_contain_text("only those that match “MARCHBANKS boat*”")
    assert {word.lower() for word in page.locator("#posts mark").all_text_contents()} == {
        "marchbanks",
        "boat",
    }
    drawn = page.locator("#timeline .plot").evaluate("plot => plot.data[0].y.slice(0, -1)")
    assert sum(drawn) == summary.posts_in_frame
    expect(page.locator("#all-topics tbody tr")).to_have_count(
        len(source.topics(match="marchbanks boat*").topics)
    )
    page.go_back()
    expect(page.locator("#match")).to_have_value("")
    assert shown(page) == ids(source.summarize())


def test_marks_fall_on_their_words_after_emoji_and_beside_links(page, address):
    visit(page, address, match="zeppelin OR quayside")
    words = page.locator("[data-id=marked] .words")
    expect(words).to_have_text(MARKED)
    expect(words.locator("mark")).to_have_text(["Zeppelin", "quayside"])
    expect(words.locator("a")).to_have_text("https://example.org/z")


def test_a_bad_query_gets_one_message_that_goes_with_it(page, address):
    visit(page, address, match='"power cut')
    expect(page.get_by_role("alert")).to_contain_text("quot")
    enter(page, "#match", "nosuchword")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#posts")).to_contain_text("no posts")
    expect_failed_requests(page)


def test_about_and_last_are_in_the_address(page, address, source):
    visit(page, address)
    enter(page, "#about", "power cut")
    assert shown(page) == ids(source.summarize(about="power cut"))
    expect(page.locator("#count")).to_contain_text("bear on “power cut”")
    enter(page, "#about", "")
    page.select_option("#last", "6h")
    assert (view_of(page), shown(page)) == ({"last": "6h"}, ids(source.summarize(last="6h")))


def test_a_post_is_traced_and_back_returns_to_the_list(page, address, source):
    summary = source.summarize(length=20)
    trace = next(trace for post in summary.posts if (trace := source.trace(post.id)).challenges)
    visit(page, address, length=20)
    page.locator(f"[data-id='{trace.post.id}']").get_by_role("button", name="Trace").click()
    assert view_of(page)["trace"] == trace.post.id
    page.reload()
    expect(page.locator("#spread-title")).to_have_text(f"Told in {trace.posts:,} posts")
    assert ids_in(page.locator("#challenges")) == [post.id for post in trace.challenges]
    assert trace.first.id in ids_in(page.locator("#traced"))
    page.go_back()
    expect(page.locator("#posts")).to_be_visible()
    assert shown(page) == ids(summary)


def test_top_posts_are_sorted_and_paged(page, address, source):
    visit(page, address, show="posts", length=3)
    page.select_option("#sort", "latest")
    settle(page)
    page.get_by_role("button", name="Next →").click()
    assert shown(page) == ids(source.posts(length=3, sort="latest", offset=3))
    expect(page.locator("#count")).to_contain_text("4–6 of")
    enter(page, "#match", "gala")
    assert shown(page) == ids(source.posts(length=3, sort="latest", match="gala"))


def test_authors_and_languages_filter_every_list(page, address, source):
    author = source.summarize().posts[0].author
    visit(page, address)
    page.locator(".post").first.get_by_role("button", name="Mute").click()
    page.get_by_role("button", name="Filters").click()
    page.select_option("#lang", "en")
    assert view_of(page) == {"not_author": author, "lang": "en"}
    assert shown(page) == ids(source.summarize(not_author=author, lang="en"))
    page.get_by_label(f"Drop the filter: Without {author}").click()
    enter(page, "#author", author)
    page.get_by_role("button", name="Top posts").click()
    assert shown(page) == ids(source.posts(length=10, author=author, lang="en"))
    assert author in saved(page, "Download as Markdown").read_text("utf-8")
