"""Lessons: short live figures that teach task similarity, and challenges that test it."""

from tasksim.dashboard import lessons
from tasksim.dashboard.shell import frame

link = lessons.open_link()
frame(
    link,
    title=lessons.title(link),
    lead=lessons.lead(link),
    controls=lessons.controls,
    body=lessons.show,
    main_control=None if link.presenting else lessons.main_control,
    actions=lessons.actions,
    contents=lessons.contents,
)
