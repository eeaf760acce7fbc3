// Built from templates/js by `make bundles`. Do not edit.
"use strict";(()=>{for(const line of document.querySelectorAll("pre")){const button=Object.assign(document.createElement("button"),{textContent:"\
Copy"});const box=Object.assign(document.createElement("div"),{className:"line"});button.addEventListener("click",async()=>{
getSelection()?.selectAllChildren(line);try{await navigator.clipboard.writeText(line.textContent??"");button.textContent=
"Copied"}catch{button.textContent="Selected"}});line.replaceWith(box);box.append(line,button)}var updated=Reflect.get(window,
"mosaicUpdated");var note=document.getElementById("updated");function tellAge(){if(!updated||!note)return;const old=Date.
now()/1e3-updated.at>updated.stale;const when=new Date(updated.at*1e3).toLocaleString("en-GB",{dateStyle:"medium",timeStyle:"\
short"});note.textContent=old?`This is how things stood on ${when}. Reload to see if there is news.`:`As of ${when}`;note.
className=old?"warning":"muted"}tellAge();setInterval(tellAge,6e4);})();
