//! Links the whole core, as `full` does. xtask compiles it for speed, since a Node program does not download it.

use forbear as _;
