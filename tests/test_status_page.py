"""The status page in Firefox, against live jobs."""

import re

from selenium.webdriver.common.by import By

from tests.support.aglet import wait_until
from tests.support.status import HTTP, Page
from tools.peers.firefox import firefox

ODD_NAME = """<img src=x onerror="document.title=1"> 订单 \\n & #1"""
JOBS = 200
SCRIPT = f"""
    SET 'execution.checkpointing.interval' = '500ms';
    CREATE TABLE ticks (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000');
    CREATE TABLE drips (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');
    CREATE TABLE slow (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'number-of-rows' = '20000');
    CREATE TABLE `{ODD_NAME}` (id BIGINT PRIMARY KEY NOT ENFORCED) WITH (
      'connector' = 'hudi', 'path' = '${{WAREHOUSE}}/t', 'table.type' = 'MERGE_ON_READ');
    {"".join(f"CREATE TABLE hole{n} (id BIGINT) WITH ('connector' = 'blackhole');" for n in range(1, JOBS))}
    BEGIN STATEMENT SET;
    {"".join(f"INSERT INTO hole{n} SELECT * FROM drips;" for n in range(2, JOBS))}
    INSERT INTO `{ODD_NAME}` SELECT * FROM ticks;
    END;
    INSERT INTO hole1 SELECT * FROM slow;"""


def test_the_page_follows_200_jobs_and_shows_names_as_text(aglet, tmp_path):
    def cells(table):
        read = "return [...document.querySelectorAll(arguments[0])].map(row => [...row.cells].map(c => c.textContent))"
        return browser.execute_script(read, f"{table} tbody tr")

    def text(selector):
        return browser.find_element(By.CSS_SELECTOR, selector).text

    with firefox(tmp_path) as browser:
        job = aglet.start(*HTTP, sql=SCRIPT)
        page = Page.of(job)
        browser.get(page.url)
        job.wait_until(lambda: text("#phases") == f"{JOBS - 1} following · 1 loading")
        assert len(cells("#jobs")) == JOBS and text("#health") == "healthy"
        job.wait_until(lambda: re.fullmatch(r"loading[1-9]\d?%", cells("#jobs")[-1][1]))

        browser.find_element(By.XPATH, "//button[.='Rows read']").click()
        assert cells("#jobs")[0][0] == ODD_NAME
        browser.find_element(By.ID, "filter").send_keys("订单")
        assert len(cells("#jobs")) == 1
        browser.find_element(By.CSS_SELECTOR, "#jobs tbody a").click()
        job.wait_until(lambda: text("#subject") == ODD_NAME)
        job.wait_until(lambda: 800 < int(text("#throughput b").replace(",", "")) < 1200)
        curve = browser.execute_script("return document.querySelector('#throughput .curve').getBBox()")
        assert curve["width"] > 0 and curve["height"] > 0
        logged = lambda rows: f"committed {rows} row" in job.stderr  # noqa: E731
        commits = cells("#commits")
        job.wait_until(lambda: commits and all(name == ODD_NAME and logged(rows) for _, name, rows, *_ in commits))
        assert page.metrics(ODD_NAME)["aglet_commits_total"] >= len(commits)

        assert browser.title == "Aglet: healthy" and not browser.find_elements(By.CSS_SELECTOR, "section img")
        fetched = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
        assert fetched and all(url.startswith(page.url) for url in fetched)
        job.kill()
        wait_until(lambda: text("#health") == "no answer")
