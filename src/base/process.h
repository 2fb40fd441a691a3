// What Aglet wants of the process that it runs in, be that its own or Python's.
#pragma once

namespace aglet {

// Chooses Arrow's allocator and raises the limit of open files. Call it before anything else.
void PrepareForJobs();

}  // namespace aglet
