"""Reads the URLs on stdin through scrapy-redis, and prints its records and CPU time without Python's start."""

import json
import sys
import time

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess

redis_url, queue_name, in_flight = sys.argv[1], sys.argv[2], int(sys.argv[3])
work = {"records": 0}


class Pages(Spider):
    name = queue_name

    async def start(self):
        self.began = time.process_time()
        for url in sys.stdin.read().split():
            yield Request(url)

    def parse(self, response) -> None:
        work["records"] += bool(response.text)

    def closed(self, reason: str) -> None:
        work["childCpuSeconds"] = time.process_time() - self.began


process = CrawlerProcess(
    {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "REDIS_URL": redis_url,
        "CONCURRENT_REQUESTS": in_flight,
        "CONCURRENT_REQUESTS_PER_DOMAIN": in_flight,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Pages)
process.start()
print(json.dumps(work))
