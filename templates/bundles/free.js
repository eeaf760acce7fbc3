// Built from templates/js by `make bundles`. Do not edit.
"use strict";(()=>{function el(tag2,attributes={},...children){const element=document.createElement(tag2);for(const[name,value]of Object.entries(
attributes)){if(typeof value==="function")element.addEventListener(name,value);else if(value!==false&&value!==null)element.
setAttribute(name,value===true?"":String(value))}return fill(element,...children)}function fill(element,...children){element.
replaceChildren(...children.filter(Boolean));return element}function byId(id,_type){return document.getElementById(id)}function muted(...children){return el("span",{class:"muted"},...children)}function joined(items,separator=", "){return el("span",{},...items.filter(Boolean).flatMap((item,n)=>n?[separator,item]:
[item]))}function keepingFocus(replace){const id=document.activeElement?.id;replace();if(id&&document.activeElement?.id!==
id)document.getElementById(id)?.focus({preventScroll:true})}var UNKNOWN="unknown";var FORMATS=[0,1,2,3].map(digits=>new Intl.NumberFormat("en-US",{maximumFractionDigits:digits}));function isKnown(value){
return typeof value==="number"&&!Number.isNaN(value)}function number(value,digits=3){return isKnown(value)?FORMATS[digits].
format(value):UNKNOWN}function count(value,noun){return`${number(value)} ${noun}${value===1?"":"s"}`}function duration(seconds){if(!isKnown(seconds))return UNKNOWN;const whole=Math.max(Math.floor(seconds),0);if(whole<3600)
return whole<60?`${whole} s`:`${Math.floor(whole/60)} min`;const[large,unit,small,lesser]=whole<86400?[3600,"h",60,"min"]:
[86400,"d",3600,"h"];const rest=Math.floor(whole%large/small);return`${number(Math.floor(whole/large))} ${unit}${rest?` ${rest}\
 ${lesser}`:""}`}function timeLimit(seconds){if(!isKnown(seconds))return UNKNOWN;const amounts={d:seconds/86400,h:seconds/
3600%24,min:seconds/60%60,s:seconds%60};const parts=Object.entries(amounts).filter(([,amount])=>amount>=1);return parts.
map(([unit,amount])=>`${number(Math.floor(amount))} ${unit}`).join(" ")||"0 s"}function size(bytes){if(!isKnown(bytes))return UNKNOWN;
const power=Math.min(Math.floor(Math.log2(Math.max(bytes,1))/10),5);return`${number(bytes/1024**power,1)} ${["B","KiB","\
MiB","GiB","TiB","PiB"][power]}`}function moment(seconds,parts={dateStyle:"medium",timeStyle:"short"}){return isKnown(seconds)?new Date(seconds*1e3).toLocaleString(
"en-GB",parts):UNKNOWN}function shortId(id){return id.replace(/^([\d.]+(?=#)|[^.#]+)[^#]*(#[^#]+)(?:#\d+)?$/,"$1$2")}var seen=new Map;function setting(name){return new URLSearchParams(location.hash.slice(1)).get(name)??""}function isOn(name){
return!["","0","false","no","off"].includes(setting(name).toLowerCase())}function change(changes,{replace=false,step="",
quietly=false}={}){const all={...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),...changes};const next=address(
location.href.split("#")[0],all);if(next===location.href)return;if(replace||step&&step===history.state)history.replaceState(
history.state,"",next);else history.pushState(step,"",next);if(quietly)for(const[name,value]of Object.entries(changes))seen.
set(name,value);else dispatchEvent(new PopStateEvent("popstate"))}function address(page,settings){const hash=new URLSearchParams(Object.entries(settings).filter(([,value])=>value)).toString();
return hash?`${page}#${hash}`:page}function query(values){const terms=Object.entries(values).map(([field2,value])=>`${field2}\
:${/^[\w.@-]+$/.test(value)?value:JSON.stringify(value)}`);return terms.join(" ")}var jobAddress=(source,id)=>address("j\
ob.html",{source,id});var nodeAddress=(name,source="")=>address("node.html",{name,source});var jobLink=(source,id,text)=>el(
"a",{href:jobAddress(source,id)},text||shortId(id));var nodeLink=(name,source)=>el("a",{href:nodeAddress(name,source)},name);
var jobsLink=(values,text)=>el("a",{href:address("jobs.html",{q:query(values)})},text);var userLink=user=>jobsLink({user},
user||"unknown");var PAGE=100;var natural=new Intl.Collator("en",{numeric:true}).compare;var lengths=new Map;function table(name,all,rows,{
sort="",fixed=false,csv=false,stacked=false,page=PAGE,total}={}){const columns=all.filter(column=>!column.csvOnly);const columnOf=order=>columns.
find(column=>column.title===order.replace(/^-/,""));const box=el("div");const key=`sort-${name}`;function draw2(){const order=columnOf(
setting(key))?setting(key):sort;const descending=order.startsWith("-");const by=columnOf(order);const sorted=by?sortedBy(
rows,by,descending):rows;const length=lengths.get(name)??page;const header=(column,n)=>{const click=()=>{const down=column===
by?!descending:Boolean(column.format);change({[key]:(down?"-":"")+column.title},{quietly:true,replace:true});keepingFocus(
draw2)};const direction=column===by&&(descending?"descending":"ascending");const title2=fixed?column.title:el("button",{
type:"button",id:`${key}-${n}`,click},column.title);return el("th",{scope:"col",class:column.format?"number":null,"aria-\
sort":direction},title2)};const more=()=>{lengths.set(name,length+PAGE*4);keepingFocus(draw2)};const body=sorted.slice(0,
length).map(row=>el("tr",{},...columns.map(column=>cell(column,row))));const foot=[rows.length>length&&`${number(length)}\
 of ${number(rows.length)} rows`,rows.length>length&&el("button",{type:"button",id:`more-${name}`,click:more},"Show more"),
csv&&el("button",{type:"button",click:()=>save(name,all,sorted,total)},"Save as CSV")];const sums=total&&columns.slice(1).
map(column=>cell(column,total));const grid=el("table",{class:stacked&&"stacked"},el("thead",{},el("tr",{},...columns.map(
header))),el("tbody",{},...body),sums&&el("tfoot",{},el("tr",{},el("th",{scope:"row"},`total of ${number(rows.length)}`),
...sums)));fill(box,el("div",{class:"scroller",tabindex:0},grid),foot.some(Boolean)&&el("div",{class:"table-foot"},...foot))}
draw2();return box}function cell(column,row){const value=column.value(row);const unknown=column.format&&!isKnown(value);
const text=column.format?column.format(value):String(value??"");const classes=[column.format&&"number",unknown&&"muted",
column.prose&&"prose",column.wrap&&"wrap"].filter(Boolean);return el("td",{class:classes.join(" ")||null,"data-title":column.
title},column.cell?column.cell(row):text)}function sortedBy(rows,column,descending){const sign=descending?-1:1;const values=rows.
map(column.value);const keys=column.format&&Float64Array.from(values,value=>sign*Number(value??Number.NaN)).map(key=>Number.
isNaN(key)?Number.MAX_VALUE:key);const order=Uint32Array.from(rows.keys());order.sort((a,b)=>(keys?keys[a]-keys[b]:sign*
natural(String(values[a]),String(values[b])))||a-b);return Array.from(order,n=>rows[n])}function save(name,columns,rows,total){
const header=columns.map(({title:title2,unit})=>csvCell(unit?`${title2} (${unit})`:title2));const lines2=[header,...rows.
map(row=>columns.map(column=>csvCell(column.value(row))))];if(total)lines2.push([csvCell("total"),...columns.slice(1).map(
column=>csvCell(column.value(total)))]);const href=URL.createObjectURL(new Blob(["\uFEFF",lines2.join("\r\n"),"\r\n"],{type:"\
text/csv"}));el("a",{href,download:`${name}.csv`}).click();setTimeout(()=>URL.revokeObjectURL(href),6e4)}function csvCell(value){
if(typeof value!=="string")return isKnown(value)?String(Number(value.toFixed(4))):"";return`"${value.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g,
"'").replaceAll('"','""')}"`}function heading(title2,...beside){return el("div",{class:"heading"},el("h2",{},title2),...beside)}function section(title2,...content){
return el("section",{},el("h3",{},title2),...content)}function tag(text){return el("span",{class:"tag"},text)}function nothing(...content){return el("p",{class:"empty"},...content)}var UTF8=new TextDecoder("utf-8",{ignoreBOM:true});function fromMessagePack(buffer){const view=new DataView(buffer);let end=0;
const take=bytes2=>{end+=bytes2;return end-bytes2};const uint8=()=>view.getUint8(take(1));const uint16=()=>view.getUint16(
take(2));const uint32=()=>view.getUint32(take(4));const bytes=length=>new Uint8Array(buffer,take(length),length);const text=length=>UTF8.
decode(bytes(length));const array=length=>Array.from({length},value);const map=length=>Object.fromEntries(Array.from({length},
()=>array(2)));const finite=number2=>Number.isFinite(number2)?number2:null;const byTag=new Map([[192,()=>null],[194,()=>false],
[195,()=>true],[196,()=>bytes(uint8())],[197,()=>bytes(uint16())],[198,()=>bytes(uint32())],[202,()=>finite(view.getFloat32(
take(4)))],[203,()=>finite(view.getFloat64(take(8)))],[204,uint8],[205,uint16],[206,uint32],[207,()=>Number(view.getBigUint64(
take(8)))],[208,()=>view.getInt8(take(1))],[209,()=>view.getInt16(take(2))],[210,()=>view.getInt32(take(4))],[211,()=>Number(
view.getBigInt64(take(8)))],[217,()=>text(uint8())],[218,()=>text(uint16())],[219,()=>text(uint32())],[220,()=>array(uint16())],
[221,()=>array(uint32())],[222,()=>map(uint16())],[223,()=>map(uint32())]]);function value(){const tag2=uint8();if(tag2<
128)return tag2;if(tag2<144)return map(tag2-128);if(tag2<160)return array(tag2-144);if(tag2<192)return text(tag2-160);if(tag2>=
224)return tag2-256;const read=byTag.get(tag2);if(!read)throw new Error(`a record has the unknown type 0x${tag2.toString(
16)}`);return read()}return value()}var ARRAYS={uint8:Uint8Array,uint16:Uint16Array,int32:Int32Array,float32:Float32Array};var KEPT_FILES=48;var TIMEOUT_MILLISECONDS=12e4;
var pending=new Set;var isAdmin="admin"in document.documentElement.dataset;async function load(path){const script=document.createElement("script");const timer=setTimeout(abandonLoads,TIMEOUT_MILLISECONDS);
let fail=()=>{};try{await new Promise((resolve,reject)=>{script.onload=resolve;script.onerror=fail=()=>reject(new Error(
`${path} cannot be loaded`));pending.add(fail);script.src=path;document.head.append(script)});if(script.value===void 0)throw new Error(
`${path} is damaged`);return await unpacked(script.value)}finally{clearTimeout(timer);pending.delete(fail);script.remove()}}
function abandonLoads(){window.stop();for(const fail of pending)fail()}async function unpacked(value){if(value?.constructor!==
Object)return value;if(typeof value.packed==="string"){const stream=new Blob([fromBase64(value.data)]).stream().pipeThrough(
new DecompressionStream("deflate"));const content=new Response(stream);if(value.packed==="json")return content.json();const buffer=await content.
arrayBuffer();return value.packed==="msgpack"?fromMessagePack(buffer):new ARRAYS[value.packed](buffer)}const nested=Object.
keys(value).filter(key=>value[key]?.constructor===Object);const values=await Promise.all(nested.map(key=>unpacked(value[key])));
return Object.assign(value,Object.fromEntries(nested.map((key,n)=>[key,values[n]])))}function fromBase64(text){if("fromB\
ase64"in Uint8Array)return Uint8Array.fromBase64(text);const binary=atob(text);const bytes=new Uint8Array(binary.length);
for(let n=0;n<bytes.length;n++)bytes[n]=binary.charCodeAt(n);return bytes}var Generation=class{#files=new Map;constructor(name){
this.name=name}file(name){const loading=this.#files.get(name)??load(`data/${this.name}/${name}.js`);this.#files.delete(name);
this.#files.set(name,loading);if(this.#files.size>KEPT_FILES)this.#files.delete([...this.#files.keys()][0]);loading.catch(
()=>this.#files.delete(name));return loading}status=()=>this.file("status");colours=()=>this.file("colours");squares=()=>this.
file("squares");index=()=>this.file("index");ids=()=>this.file("ids");words=()=>this.file("words");figures=()=>this.file(
"figures");advice=()=>this.file("advice");ended=()=>this.file("ended");nodes=()=>this.file("nodes");changes=()=>this.file(
"changes");reservations=()=>this.file("reservations");job=async number2=>{const job=await this.#record("jobs",number2,"J\
ob",{parts:"Part",tables:"Table",members:"Member"});const{sources,jobs,fields}=await this.index();const first=sources[jobs.
source.codes[number2]];const caveats=job.caveats<0?[]:await this.#row("caveats",first.caveats+job.caveats);job.caveats=caveats.
map(row=>named(fields.Caveat,row));if(job.request>=0)job.request+=first.requests;return job};request=async job=>job.request<
0?null:this.#record("requests",job.request,"Request",{asks:"Ask"});node=number2=>this.#record("nodes",number2,"Node",{gpus:"\
Gpu"});async#row(shards,number2){const{shard}=await this.index();return(await this.file(`${shards}-${Math.floor(number2/
shard)}`))[number2%shard]}async#record(shards,number2,type,lists){const{fields}=await this.index();const record=named(fields[type],
await this.#row(shards,number2));for(const[field2,kind]of Object.entries(lists)){record[field2]=record[field2].map(row=>named(
fields[kind],row))}return record}};function named(fields,row){return Object.fromEntries(fields.map(([field2,usual],n)=>[
field2,n<row.length?row[n]:usual]))}var root=document.documentElement;var shown=new WeakMap;function follow(show){let current="";let pause=5;let busy=false;
let timer=0;async function adopt(name){const generation=new Generation(name);const status=await generation.status();if(status.
code!==root.dataset.code)return location.reload();pause=Math.min(Math.max(status.interval/10,1),30);await show(generation);
current=root.dataset.generation=name;root.dataset.ready=""}async function poll(known){if(busy)return;busy=true;clearTimeout(
timer);let wait=0;try{const name=known??await load(`data/current.js?${Date.now()}`);if(name!==current)await adopt(name);
wait=pause}catch(error){console.warn(error);wait=known?0:pause}busy=false;timer=setTimeout(()=>poll(),wait*1e3)}document.
addEventListener("visibilitychange",()=>document.hidden||poll());setInterval(showAges,1e3);showAges();poll(root.dataset.
generation)}function showFragments(fragments,tab){keepingFocus(()=>{for(const[id,html]of Object.entries(fragments)){const element=byId(
id);if(shown.get(element)===html)continue;const wasOpen=element.querySelector("details[open]");element.innerHTML=html;element.
querySelector("details")?.toggleAttribute("open",Boolean(wasOpen));shown.set(element,html)}});for(const link of byId("ta\
bs").querySelectorAll("a"))link.ariaCurrent=link.dataset.tab===tab?"page":null;showAges()}function showAges(){const now=Date.
now()/1e3;for(const time of document.querySelectorAll("time")){const age=now-Date.parse(time.dateTime)/1e3;const text=age<
-120?`at ${time.title}`:age<60?"just now":`${duration(age)} ago`;if(time.textContent!==text)time.textContent=text}for(const notice of byId(
"notices").querySelectorAll("p"))notice.hidden=now<Number(notice.dataset.from??0);root.toggleAttribute("data-stale",Boolean(
byId("notices").querySelector("p:not([hidden])")))}var title=({maintenance,name})=>[maintenance?"Maintenance":"Reservation",name].filter(Boolean).join(" ");var when=time=>moment(
time?Date.parse(time)/1e3:null);var start=({active,begins,begins_in})=>begins_in===null?active?"in force":when(begins):`${when(
begins)}, in ${duration(begins_in)}`;function reservationTable(reservations){const columns=[{title:"what",value:title},{
title:"source",value:each=>each.source},{title:"begins",value:start},{title:"ends",value:each=>when(each.ends)},{title:"\
cores",value:each=>each.cores,format:number},{title:"nodes",value:each=>each.where,wrap:true},{title:"partitions",value:each=>each.
partitions.join(", "),wrap:true}];return reservations.length>0&&section("Reservations and maintenance",table("reservatio\
ns",columns,reservations,{fixed:true,stacked:true,page:10}))}var SLACK=1e-6;var SHORTEST_LIMIT=60;function fit(partition,wish){const seconds=limitIn(partition,wish)??Number.POSITIVE_INFINITY;
const obstacle=refusal(partition,wish,seconds);if(obstacle)return{jobs:0,nodes:[],obstacle};const able=partition.rooms.filter(
room=>times(partition,room,wish)>0);const open=able.filter(room=>!room.choosy);const sure=open.filter(room=>room.seconds===
null||room.seconds>=seconds);const jobs=sure.reduce((sum,room)=>sum+times(partition,room,wish)*room.count,0);if(jobs)return{
jobs,nodes:[...new Set(sure.flatMap(room=>room.nodes))],obstacle:""};const[longest]=open.toSorted((a,b)=>Number(b.seconds)-
Number(a.seconds));if(longest)return{jobs,nodes:[],obstacle:"time",longest};return{jobs,nodes:[],obstacle:able.length?"c\
hoosy":"room"}}var shorterLimit=room=>Math.floor(Number(room.seconds)/SHORTEST_LIMIT)*SHORTEST_LIMIT;function usualWait(partition,wish){
const amounts={cores:wish.cores,gpus:wish.gpus,memory:memoryIn(partition,wish)||null,limit_seconds:limitIn(partition,wish)};
return partition.usual_waits.find(({shape})=>Object.entries(shape).every(([name,[above,most]])=>{const amount=amounts[name];
return amount!==null&&(above===null||amount>above)&&(most===null||amount<=most)}))}var limitIn=(partition,wish)=>wish.seconds??
partition.default_seconds;var memoryIn=({default_memory,default_per},wish)=>wish.memory??(default_memory??0)*({core:wish.
cores,node:1}[default_per]??0);var ofModel=(gpus,model)=>Object.entries(gpus).flatMap(([name,free2])=>!model||name.toLowerCase()===
model.toLowerCase()?[free2]:[]);function refusal(partition,wish,seconds){if(partition.gpus===null)return"unknown";if(wish.
gpus&&!ofModel(partition.gpus,wish.gpu_model).length)return"gpus";if(!partition.open)return"closed";if(partition.least_nodes>
1)return"nodes";const[{most},memory]=[partition,memoryIn(partition,wish)];if(wish.cores>most.cores||wish.gpus>most.gpus||
memory>(most.memory??memory))return"size";if(memory>(partition.node_memory||memory))return"memory";return partition.time_limit!==
null&&seconds>partition.time_limit?"limit":""}function times(partition,room,wish){const memory=memoryIn(partition,wish);
const per=wish.memory===null?partition.default_per:"";const whole=wish.whole_nodes||partition.whole_nodes;const alone=whole||
per==="all";const least=Math.max(wish.cores,partition.core_memory?Math.ceil(memory/partition.core_memory):0);const cores=Math.
ceil(least/room.threads)*room.threads;const byCore=per==="core"&&partition.default_memory;const size2=Math.max(byCore?byCore*
(whole?room.cores:cores):memory,1);if(alone&&!room.empty||size2>(partition.node_memory||size2))return 0;const step=partition.
memory_step||1;const bounds=[Math.floor(room.cores/cores+SLACK)];if(room.memory!==null)bounds.push(Math.floor((room.memory-
size2)/(Math.ceil(size2/step)*step))+1);if(wish.gpus)bounds.push(Math.floor(ofModel(room.gpus,wish.gpu_model).reduce((a,b)=>a+
b,0)/wish.gpus));if(alone||room.one_job)bounds.push(1);return Math.max(Math.min(...bounds),0)}var PARTS=["usable","stranded","kept"];function partitionName({name,source,restricted,hidden}){const tags=[restricted&&tag(
"restricted"),hidden&&tag("hidden")];return joined([el("strong",{},name||source),name&&muted(source),...tags]," ")}function partitionTable(partitions){
const columns=[{title:"partition",value:each=>each.name||each.source,cell:partitionName},{title:"source",value:each=>each.
source,csvOnly:true},{title:"free cores",value:each=>each.cores,format:number,cell:each=>joined([number(each.cores,1),muted(
`of ${number(each.total_cores,0)} cores`)]," ")},{title:"all cores",value:each=>each.total_cores,csvOnly:true},{title:"m\
emory",value:each=>each.memory,format:size,unit:"bytes"},{title:"GPUs",value:each=>freeGpus(each).join("; "),cell:each=>lines(
freeGpus(each))},{title:"largest job",value:each=>largest(each).join("; "),cell:each=>lines(largest(each))},{title:"time\
 limit",value:each=>each.time_limit,format:seconds=>seconds?timeLimit(seconds):"none known",unit:"s"},{title:"usual wait",
value:each=>each.usual_wait?.range??"",cell:each=>waitCell(each.usual_wait)},{title:"jobs behind the usual wait",value:each=>each.
usual_wait?.jobs??null,csvOnly:true}];return section("Free in each partition",table("free",columns,partitions,{csv:true,
stacked:true,page:30}),el("p",{class:"muted note"},"The largest job is one that could start now on one node. A node that\
 is in two partitions counts in both. ","A GPU that several jobs can share counts once for each. ","The usual wait is th\
at of four in five jobs of the last week."))}function waitCell(usual){return usual?el("span",{title:usual.text},usual.range,
" ",muted(`(${count(usual.jobs,"job")})`)):muted("unknown")}var lines=texts=>texts.length>0&&el("span",{class:"lines"},texts.
join("\n"));var freeGpus=({gpus})=>Object.entries(gpus??{}).map(([model,free2])=>model?`${number(free2)} \xD7 ${model}`:
count(free2,"GPU"));function largest({largest:all,open,least_nodes}){if(open===null)return["unknown"];if(!open)return["c\
losed"];const write=({cores,memory,gpus,seconds})=>[count(cores,"core"),memory!==null&&size(memory),gpus>0&&count(gpus,"\
GPU"),seconds!==null&&`up to ${timeLimit(Math.floor(seconds/60)*60)}`].filter(Boolean).join(", ");const found=[...new Set(
Object.values(all).map(write))];return found.length?found:[least_nodes>1?`none under ${count(least_nodes,"node")}`:"none"]}
function idleSummary(idle){const parts=PARTS.filter(part=>idle[part]);const pieces=parts.map(part=>{const piece=el("i",{
"data-part":part});piece.style.flexGrow=String(idle[part]);return piece});const key=parts.map(part=>el("span",{},el("i",
{class:"swatch","data-part":part}),` ${part}`));return el("div",{class:"idle"},el("p",{},idle.text),parts.length>1&&el("\
div",{"aria-hidden":"true"},el("span",{class:"split"},...pieces),...key))}function idleSections({sources,jobs}){const bySource=[
{title:"source",value:each=>each.source},...PARTS.map(part=>({title:part,value:each=>each[part],format:cores=>number(cores,
1)})),{title:"usual for a core",value:each=>each.memory_per_core,format:size}];const byJob=[{title:"job",value:job=>job.
alias||job.id,cell:job=>jobLink(job.source,job.id,job.alias??"")},{title:"user",value:job=>job.user,cell:job=>userLink(job.
user)},{title:"strands",value:job=>job.stranded,format:cores=>count(cores,"core")},{title:"holds",value:job=>`${size(job.
memory)} for ${count(job.cores,"core")}`},{title:"peak",value:job=>size(job.memory_peak)+(job.needed?", so it appears to\
 need it":"")}];return[sources.length>0&&section("Idle cores",table("idle",bySource,sources,{fixed:true}),el("p",{class:"\
muted note"},"A stranded core's node has too little memory left for a usual job. A kept one is set aside for a waiting j\
ob.")),jobs.length>0&&section("The jobs that strand the most",table("stranders",byJob,jobs,{fixed:true,stacked:true}))]}var AMOUNTS=["cores","memory","hours","gpus"];var NAMED_NODES=4;var SHOWN=12;var GIB=2**30;var field=name=>byId(name,HTMLInputElement);
function bindForm(){byId("wish").addEventListener("submit",event=>event.preventDefault());byId("wish").addEventListener(
"input",()=>{const typed=Object.fromEntries([...AMOUNTS,"model"].map(name=>[name,field(name).value]));change({...typed,whole:field(
"whole").checked?"1":""},{step:"wish",quietly:true});dispatchEvent(new Event("wish"))})}function showForm(partitions){const models=[
...new Set(partitions.flatMap(({gpus})=>Object.keys(gpus??{})))].sort();const choices=[...new Set(["",...models,setting(
"model")])];const select=byId("model",HTMLSelectElement);if(String(choices)!==String([...select.options].map(option=>option.
value)))fill(select,...choices.map(value=>el("option",{value},value||"any")));for(const name of[...AMOUNTS,"model"])if(field(
name).value!==setting(name))field(name).value=setting(name);field("whole").checked=isOn("whole");for(const name of["gpus",
"model"])field(name).closest("label")?.toggleAttribute("hidden",!models.length&&!setting(name));byId("ask").hidden=!partitions.
length}function showAnswer(partitions){const wrong=AMOUNTS.map(field).find(input=>!input.validity.valid||input.value!==setting(
input.id));if(wrong){const name=wrong.labels?.[0].textContent?.trim();fill(byId("answer"),el("p",{class:"failure"},`${name}\
: ${wrong.validationMessage||"Enter a number."}`));return}const wish=readWish();const fits=partitions.map(partition=>({partition,
found:fit(partition,wish)}));const rank=({jobs,longest})=>jobs||(longest&&shorterLimit(longest)?.5:0);const listed=fits.
filter(({found})=>found.obstacle!=="gpus").sort((a,b)=>rank(b.found)-rank(a.found));const items=listed.map(({partition,found})=>answer(
partition,wish,found));const more=items.splice(SHOWN);fill(byId("answer"),items.length?el("ul",{class:"fits"},...items):
el("p",{},"No partition has such GPUs."),more.length>0&&el("details",{},el("summary",{},count(more.length,"more partitio\
n")),el("ul",{class:"fits"},...more)),el("p",{class:"muted"},"For a job on one node. Your own limits, and jobs ahead of \
yours, can still make it wait."))}function readWish(){const[cores,memory,hours,gpus]=AMOUNTS.map(name=>field(name).valueAsNumber);
const model=field("model").value;return{cores:cores||1,memory:Math.round(memory*GIB)||null,seconds:Math.round(hours*3600)||
null,gpus:Number.isNaN(gpus)?Number(Boolean(model)):gpus,gpu_model:model,whole_nodes:field("whole").checked}}function answer(partition,wish,found){
const[kind,verdict,detail]=found.jobs?fitting(partition,found):lacking(partition,wish,found);const usual=["","time","cho\
osy","room"].includes(found.obstacle)&&usualWait(partition,wish);return el("li",{"data-fit":kind},el("p",{},partitionName(
partition),el("b",{},verdict)),el("p",{},detail),usual&&el("p",{title:usual.text},muted(`Usual wait: ${usual.range} (${count(
usual.jobs,"job")})`)))}function fitting({source,unseen,failing},{jobs,nodes}){const named2=nodes.slice(0,NAMED_NODES).map(
name=>nodeLink(name,source));const rest=nodes.length>NAMED_NODES&&` and ${number(nodes.length-NAMED_NODES)} more`;const where=named2.
length>0&&el("span",{},", on ",joined(named2),rest);const doubt=unseen&&` Not checked: ${unseen}.`;const bad=failing.filter(
name=>nodes.includes(name));const warning=bad.length>0&&` Several users' jobs fail at once on ${bad.join(", ")}.`;return[
"yes","Fits now",el("span",{},`Room for ${count(jobs,"such job")}`,where,".",doubt,warning)]}function lacking(partition,wish,{
obstacle,longest}){if(longest){const limit=shorterLimit(longest);const cause=longest.until==="kept"?"kept for a waiting \
job":"reserved";if(!limit)return["no","Not now",`The free nodes that could hold it are ${cause}.`];return["maybe","Fits \
if shorter",`With a time limit of up to ${timeLimit(limit)}. Then the nodes are ${cause}.`]}if(obstacle==="unknown")return[
"maybe","Not known",`${partition.source} has not been heard from.`];if(obstacle==="choosy")return["maybe","May fit","The\
 nodes with room have rules about which jobs they take."];if(obstacle==="closed")return["no","Closed","It starts no new \
jobs."];if(obstacle==="nodes")return["no","Not allowed",`Its jobs need ${count(partition.least_nodes,"node")} or more.`];
if(obstacle==="limit")return["no","Too long",`Its time limit is ${timeLimit(partition.time_limit)}.`];if(obstacle==="mem\
ory")return["no","Too large",`It allows a job ${size(partition.node_memory)} on a node.`];if(obstacle==="size")return["n\
o","Too large",`None of its nodes has more than ${ceiling(partition,wish)}.`];const whole=wish.whole_nodes||partition.whole_nodes;
return["no","Not now",whole?"No empty node has that much.":"No node has that much free."]}function ceiling({most},wish){
if(wish.cores>most.cores)return count(most.cores,"core");return wish.gpus>most.gpus?count(most.gpus,"GPU"):`${size(most.
memory)} of memory`}var free=null;function draw(){if(!free)return;const{idle,partitions,reservations}=free;const sections=[partitions.length?
partitionTable(partitions):nothing("No node is known."),reservationTable(reservations),...idleSections(idle)];keepingFocus(
()=>{fill(byId("content"),heading("What is free"),idleSummary(idle));fill(byId("rest"),...sections)});showForm(partitions);
showAnswer(partitions)}bindForm();addEventListener("wish",()=>free&&showAnswer(free.partitions));addEventListener("popst\
ate",draw);follow(async generation=>{const[status,loaded]=await Promise.all([generation.status(),generation.file("free")]);
free=loaded;showFragments(status.fragments.all,"free");draw()});})();
