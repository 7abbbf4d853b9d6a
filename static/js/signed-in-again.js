// Ends the tab that a cover opened, once the other tabs have been told of the sign-in.

import "./session.js";

close();
